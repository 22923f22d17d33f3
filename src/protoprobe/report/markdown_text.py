"""Foreign text in Markdown.

Escaping is not enough, because GitHub and GitLab find mentions, references and links in the rendered text.
They leave code spans alone, so whatever is not a plain word goes into one.
"""

import re

from protoprobe.core.terminal import printable
from protoprobe.report.clipping import clip

MAX_CHARACTERS = 400

_TOKEN = re.compile(r"(?P<open>\(?)`(?P<code>[^`]+)`(?P<close>[.,;:)]*)(?!\S)|\S+")
_LETTERS = r"[^\W_]+"
_PLAIN_WORD = re.compile(
    rf"""(?!.*(?i:gh-\d|www\.))[("]*{_LETTERS}(?:(?:[-'’,_/–]|(?<=\d)\.(?=\d)){_LETTERS})*[%)".,;:?]*|[-–—=/]"""
)


def code(text: str) -> str:
    text = clip(printable(text[: MAX_CHARACTERS + 1]), MAX_CHARACTERS).strip()
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def prose(text: str) -> str:
    """A sentence, in which `backticks` mark code. It must not start a line, where `1.` would start a list."""
    return _TOKEN.sub(_token, clip(printable(text[: MAX_CHARACTERS + 1]), MAX_CHARACTERS))


def table(columns: list[str], rows: list[list[str]]) -> str:
    """Renderers disagree on an escaped pipe within code, so a broken bar stands in for it."""
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join(f"| {' | '.join(cell.replace('|', '¦') for cell in line)} |" for line in lines)


def _token(token: re.Match[str]) -> str:
    if token["code"]:
        return f"{token['open']}{code(token['code'])}{token['close']}"
    if _PLAIN_WORD.fullmatch(token[0]):
        return token[0]
    word = token[0].rstrip(".,;:") or token[0]
    return code(word) + token[0][len(word) :]
