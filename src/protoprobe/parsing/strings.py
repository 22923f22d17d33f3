"""String literals: where one ends when its inner quotes are not escaped, and what its backslashes mean."""

import re

from protoprobe.parsing.results import unreadable

CLOSING_QUOTE = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "”": "”", "＂": "＂", "「": "」"}
QUOTES = "".join(CLOSING_QUOTE)
GEMMA_QUOTE = '<|"|>'

_QUOTE_OR_ESCAPE = {
    opener: re.compile(rf"\\.|[{opener}{closer}]", re.DOTALL) for opener, closer in CLOSING_QUOTE.items()
}
_TRIPLE_QUOTED = re.compile(r"""("{3}|'{3})((?:\\.|(?!\1)[^\\])*+)\1""", re.DOTALL)

# What the grammar allows after a string, by the bracket that closes its container.
_GAP = r"(?:\s++(?://.*+|#.*+|/\*(?s:.*?)\*/)?+)*+"
_QUOTED_KEY = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[“”‘＂「][^“”’＂」\n]*+[“”’＂」])\s*+[:：=]"""
_MEMBER = rf"{_QUOTED_KEY}|[\w$-]++\s*+[:：=]|[{QUOTES}][^{QUOTES}]{{100,}}+\Z"
_ELEMENT = rf"[{QUOTES}\[{{(\d-]|(?i:true|false|null|none)\b"
_END = r"\Z|```|</tool_call>|<[|｜]"
_CONTINUES = {
    "}": re.compile(rf"{_GAP}(?:[}}｝]|[,，;]{_GAP}(?:{_MEMBER}|[}}｝]|\Z)|{_QUOTED_KEY}|{_END})"),
    "]": re.compile(
        rf"\r?\n\s*+(?:{_ELEMENT})|{_GAP}(?:[\]］]|[,，]{_GAP}(?:{_ELEMENT}|[\]］]|\Z)|(?<=\s)[{QUOTES}]|{_END})"
    ),
    ")": re.compile(rf"{_GAP}(?:\)|,{_GAP}(?:{_MEMBER}|{_ELEMENT}|\)|\Z)|{_END})"),
    "": re.compile(rf"\s*+(?:[:：]|{_END})"),
}
_LOOKAHEAD = 200  # Bounded, so that a string of many quotes takes linear time.

# These match at a quote. One that opens a quotation leans on the text after it, not on the word before.
_OPENS_QUOTATION = re.compile(
    r"(?<=[(\[=]).|(?:(?<![A-Za-z0-9])|(?<=\W[fbr])).(?![\s,，:：;)\]}］｝]|\\[nrt])", re.DOTALL
)
_INCH_MARK = re.compile(r'(?<=\d)"(?=,? ?[^\W\d]|[").])')
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_PLURAL_POSSESSIVE = re.compile(r"(?<=s)['’](?= \w)")
_STARTS_WORD = re.compile(r"(?<=\s).\w")

_KEY_INSIDE = re.compile(rf"(?<!\\)[{QUOTES}’」]\s*+[:：]|[,，]\s*+[\w$]++\s*+[:=]\s*+[{QUOTES}]")
_ELEMENTS_INSIDE = re.compile(rf"(?<!\\)[{QUOTES}’」][\s\])]*+[,，\n][\s\[(]*+[{QUOTES}]")
# Doubled quotes may be a slip or a quotation; and JSON pasted into a string keeps escapes of its own.
_QUOTED_TWICE = re.compile(r'""(?:\\.|[^"\\])*+""|"[\[{]++\s*+"[^\\]*+\\.*', re.DOTALL)

_CONTROL = re.compile(r"[\x00-\x1f]")
_ESCAPE = re.compile(
    r"\\(u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}"
    r"|x[0-9a-fA-F]{2}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|u\{|.)",
    re.DOTALL,
)
_JSON_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "/": "/", "\\": "\\"}


def quote_repair(opener: str) -> str:
    return {"'": "single-quotes", "`": "backtick-quotes"}.get(opener, "curly-quotes")


def read_string(text: str, start: int, closer: str, repairs: set[str], python: bool) -> tuple[str, int]:
    """The string whose quote is at `start`, and its end. `closer` is its container's closing bracket."""
    opener = text[start]
    python = python or opener in "'`"
    if opener != '"':
        repairs.add(quote_repair(opener))
    if text.startswith(('"""', "'''"), start):
        triple = _TRIPLE_QUOTED.match(text, start)
        if not triple:
            raise unreadable("truncated", "the text ends inside a string", text, len(text))
        repairs.add("triple-quotes")
        return unescape(text, *triple.span(2), repairs, python=True), triple.end()
    end = _find_end(text, start, closer, repairs)
    return unescape(text, start + 1, end, repairs, python), end + 1


def _find_end(text: str, start: int, closer: str, repairs: set[str]) -> int:
    """A quote ends the string unless it is one of an inner pair, an inch mark or an apostrophe."""
    closing = CLOSING_QUOTE[text[start]]
    open_quotations = 0
    has_inner_quotes = False
    for match in _QUOTE_OR_ESCAPE[text[start]].finditer(text, start + 1):
        at = match.start()
        if text[at] == "\\":
            continue
        if text[at] != closing:
            open_quotations += 1
        elif _APOSTROPHE.match(text, at):
            pass
        elif open_quotations:
            if _STARTS_WORD.match(text, at):
                raise unreadable("ambiguous", "quotes do not pair up", text, at)
            open_quotations -= 1
        elif _CONTINUES[closer].match(text, at + 1, at + _LOOKAHEAD):
            break
        elif _INCH_MARK.match(text, at) or _PLURAL_POSSESSIVE.match(text, at):
            pass
        elif closing == text[start] and _OPENS_QUOTATION.match(text, at):
            open_quotations = 1
        else:
            break
        has_inner_quotes = True
    else:
        if has_inner_quotes and text.rstrip("` \r\n").endswith(("}", "]")):
            raise unreadable("ambiguous", "quotes do not pair up", text, len(text))
        raise unreadable("truncated", "the text ends inside a string", text, len(text))
    if has_inner_quotes:
        if _swallows_structure(text[start + 1 : at], closer):
            raise unreadable("ambiguous", "unescaped quotes leave the end of a string unclear", text, at)
        if _QUOTED_TWICE.fullmatch(text, start, at + 1):
            raise unreadable(
                "ambiguous", "it is unclear which quotes and escapes are the string's own", text, at
            )
        repairs.add("unescaped-quotes")
    return at


def _swallows_structure(content: str, closer: str) -> bool:
    """Whether the content may be several members that ran together, not code with brackets of its own."""
    if closer != "]" and not _KEY_INSIDE.search(content):
        return False
    depth = 0
    outside = []
    for piece in re.split(r"([\[\]{}()])", content):
        if piece in ("[", "{", "("):
            depth += 1
        elif piece in ("]", "}", ")"):
            depth -= 1
        elif depth == 0:
            outside.append(piece)
        if depth < 0:
            return True
    rest = "_".join(outside)
    return depth > 0 or bool(_KEY_INSIDE.search(rest) or (closer == "]" and _ELEMENTS_INSIDE.search(rest)))


def unescape(text: str, start: int, end: int, repairs: set[str], python: bool) -> str:
    """Decode escapes. A backslash that starts none stands for itself, unless others in the string do."""
    content = text[start:end]
    if _CONTROL.search(content):
        repairs.add("control-characters")
    if "\\" not in content:
        return content
    pieces = _ESCAPE.split(content)
    decoded = False
    lone: set[str] = set()
    for index in range(1, len(pieces), 2):
        escape = pieces[index]
        if escape in _JSON_ESCAPES:
            pieces[index], decoded = _JSON_ESCAPES[escape], True
        elif escape == '"' or escape in (text[start - 1], text[end]):
            pass
        elif escape == "'":
            repairs.add("escaped-apostrophe")
        elif len(escape) == 1 and escape not in "\r\n":
            pieces[index] = "\\" + escape
            lone.add(escape)
        elif len(escape) > 2 and (python or escape[0] == "u"):
            pieces[index], decoded = _code_point(escape), True
        else:
            raise unreadable("ambiguous", f"\\{escape} may or may not be an escape", text, end)
    if lone:
        # In E:\tools\media the \t is hardly a tab; in snake\_case the backslash may be Markdown's.
        if decoded or lone == {"_"}:
            raise unreadable("ambiguous", "backslashes may be escapes or stand for themselves", text, end)
        repairs.add("lone-backslash")
    return "".join(pieces)


def _code_point(escape: str) -> str:
    if "\\" not in escape:
        return chr(int(escape[1:], 16))
    high, low = int(escape[1:5], 16), int(escape[7:], 16)
    return chr(0x10000 + ((high - 0xD800) << 10) + low - 0xDC00)
