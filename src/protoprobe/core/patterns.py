"""A schema's regular expression, which is ECMA-262's, as one that `regex` can run within a time limit."""

import re
from functools import lru_cache

import regex

PATTERN_SECONDS = 0.2
# `regex` writes a counted repeat out in full, before any time limit applies.
_LARGEST_EXPANSION = 200_000

_ESCAPE = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\[upP]\{[\w=]+\}|\\k<\w+>|\\c[A-Za-z]|\\."
_TOKEN = re.compile(
    rf"{_ESCAPE}|\[\^\]|\[\](?![^\[]*\])|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{{(?:\d+,?\d*|,\d+)\}}|.", re.S
)
_IN_CLASS = re.compile(rf"{_ESCAPE}|.", re.S)
# To `regex`, a brace that is no count may ask for a fuzzy match.
_OUTSIDE_CLASSES = {"$": r"\Z", "{": r"\{", "[^]": r"[\s\S]", "[]": "(?!)", r"\s": r"[\s\ufeff]"}
_ASCII_ESCAPES = (r"\d", r"\D", r"\w", r"\W", r"\b", r"\B")
# Each ends in a property, so that a hyphen after it makes no range.
_ASCII_MEMBERS = {
    r"\d": r"\p{posix_digit}",
    r"\D": r"\P{posix_digit}",
    r"\w": r"\p{posix_digit}A-Za-z_\p{posix_digit}",
    r"\W": r"\W\P{ascii}",
    r"\s": r"\s\ufeff\s",
}


def matches(pattern: str, text: str, *, unicode: bool) -> bool:
    """With `unicode`, \\d and \\w take every script, as in Python and Rust. Raises on a bad or slow pattern."""
    # Keeping the GIL, or the time that other threads take would count against this match.
    return bool(_compiled(pattern, unicode).search(text, timeout=PATTERN_SECONDS, concurrent=False))


@lru_cache(maxsize=1024)
def _compiled(pattern: str, unicode: bool) -> regex.Pattern[str]:
    tokens = _TOKEN.findall(pattern)
    if _expansion(tokens) > _LARGEST_EXPANSION:
        raise ValueError("the pattern repeats too much to compile")
    if "(?m" in pattern or "(?x" in pattern:  # Not ECMA's, and the flag changes what the tokens mean.
        return regex.compile(pattern)
    return regex.compile("".join(_translated(token, unicode) for token in tokens))


def _expansion(tokens: list[str]) -> int:
    """About how many steps the pattern has once its counted repeats are written out."""
    sizes, last = [0], 0
    for token in tokens:
        if token == "(":
            sizes.append(0)
            continue
        if token[0] == "{" and len(token) > 1:
            times = max(int(token[1:-1].partition(",")[0] or 0), 1)
            sizes[-1] -= last
            last = min(last * times, _LARGEST_EXPANSION + 1)
        else:
            last = sizes.pop() if token == ")" and len(sizes) > 1 else 1
        sizes[-1] += last
    return sum(sizes)


def _translated(token: str, unicode: bool) -> str:
    if token in _OUTSIDE_CLASSES:
        return _OUTSIDE_CLASSES[token]
    if token[0] == "[":
        members = map(_escape, _IN_CLASS.findall(token))
        return "".join(member if unicode else _ASCII_MEMBERS.get(member, member) for member in members)
    if not unicode and token in _ASCII_ESCAPES:
        return f"(?a:{token})"
    return _escape(token)


def _escape(token: str) -> str:
    if token.startswith(r"\u{"):
        return rf"\U{int(token[3:-1], 16):08x}"
    if token.startswith(r"\u") and len(token) == 12:
        return bytes.fromhex(token.replace(r"\u", "")).decode("utf-16-be")
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    if token.startswith(r"\c") and len(token) == 3:
        return rf"\x{ord(token[2]) % 32:02x}"
    return token
