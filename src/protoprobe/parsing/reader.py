"""The grammar: JSON, widened to what models write, by recursive descent that never goes back."""

import re

from protoprobe.core.jsontext import Json, JsonObject, loads
from protoprobe.parsing.results import MAX_DEPTH, Unreadable, same, too_deep, unreadable
from protoprobe.parsing.strict import to_number
from protoprobe.parsing.strings import (
    CLOSING_QUOTE,
    GEMMA_QUOTE,
    quote_repair,
    read_string,
    unescape,
)

_SPACE = r"[ \t\r\n]*+"

# The common shapes take one match each; anything else goes the long way round.
_PLAIN_KEY = re.compile(rf"""(?:"([^"\\\x00-\x1f]*+)"|'([^'\\\x00-\x1f]*+)'|([^\W\d]\w*+)):{_SPACE}""")
_PLAIN_SCALAR = re.compile(
    r"""(?:"([^"\\\x00-\x1f]*+)(?<![(\[=])"|'([^'\\\x00-\x1f]*+)(?<![(\[=])'"""
    r"|(-?(?:0|[1-9][0-9]{0,17}+))|(-?(?:0|[1-9][0-9]{0,17}+)\.[0-9]++)|(true|false|null))(?=[,}\]\n])"
)
_ESCAPED_STRING = re.compile(
    r'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+(?<![(\[=])"(?=[,}\]\n])'
)
_PLAIN_COMMA = re.compile(rf""",{_SPACE}(?=["'\w{{\[-])""")
_WHITE = re.compile(_SPACE)

_FILLER = re.compile(
    r"(?P<comment>//[^\n]*+|#[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|<!--(?s:.*?)(?:-->|\Z))"
    r"|(?P<space>(?:[\s\ufeff\u200b-\u200d\u2060]|\\[nrt])++)"
)
_FILLER_STARTS = frozenset("/#<\\\ufeff\u200b\u200c\u200d\u2060")
_ELISION = re.compile(r"(?://|#|/\*|<!--)?\s*+(?:\.\.\.|…)")
_KEY = re.compile(
    r""""((?:[^"\\\n]|\\.)*+)"|'((?:[^'\\\n]|\\.)*+)'|[“”‘＂「]((?:[^"“”’＂」\\\n]|\\.)*+)["“”’＂」]"""
    r'|<\|"\|>([^<\n]*+)<\|"\|>|([\w$][\w$.-]*+)'
)
_MARKDOWN_KEY = re.compile(r"\w++(?:\\_\w*+)++")
_COLON = re.compile(rf"([:：]|=>?){_SPACE}")
_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][+-]?[0-9]++)?(?![\w.+-])")
_JSON_NUMBER = re.compile(r"-?[0-9]++(?:\.[0-9]++)?(?:[eE].*)?")
_WORD = re.compile(r"[A-Za-z]++\b")
_LITERALS = {"true": True, "false": False, "null": None, "none": None}
_CUT_TOKEN = re.compile(
    r"""(?:"(?:[^"\\\n]|\\.?)*+|'(?:[^'\\\n]|\\.?)*+|[“‘][^“”’\n]*+|[\w.+-]*+|/|\\|<[|"]*+)\s*+\Z"""
)
_OUTPUT_ENDS = re.compile(r"\Z|```|</?\w|<[|｜]")
_FULL_WIDTH = {"｛": "{", "｝": "}", "［": "[", "］": "]", "，": ","}


class Reader:
    """Reads one value from `text`, and collects the names of the repairs that it took."""

    def __init__(self, text: str, python: bool = False) -> None:
        self.text = text
        self.python = python
        self.repairs: set[str] = set()
        self.closers: list[str] = []
        """The closing brackets still awaited, innermost last."""
        self.unclosed = False
        """The outermost object lacks its brace. Only the caller can tell whether it lacks members too."""

    def value(self, at: int) -> tuple[Json, int]:
        text = self.text
        plain = _PLAIN_SCALAR.match(text, at)
        if plain:
            kind = plain.lastindex or 0
            token = plain[kind]
            if kind == 2:
                self.repairs.add("single-quotes")
            if kind <= 2:
                return token, plain.end()
            return int(token) if kind == 3 else float(token) if kind == 4 else _LITERALS[token], plain.end()
        if escaped := _ESCAPED_STRING.match(text, at):
            return loads(escaped[0]), escaped.end()
        at, char = self._peek(at)
        if char == "{":
            return self.members(at + 1, "}")
        if char == "[":
            return self._elements(at + 1, "]")
        if char in CLOSING_QUOTE:
            closer = self.closers[-1] if self.closers else ""
            return read_string(text, at, closer, self.repairs, self._is_python())
        if char == "(":
            self.repairs.add("tuple")
            return self._elements(at + 1, ")")
        if text.startswith(GEMMA_QUOTE, at):
            return self._gemma_string(at)
        return self._number_or_literal(at)

    def members(self, at: int, closer: str) -> tuple[JsonObject, int]:
        """An object's members, or a Python call's keyword arguments, from just after the opening bracket."""
        self._enter(closer)
        members: JsonObject = {}
        text = self.text
        at, char = self._peek(at)
        if char == "{" and len(self.closers) == 1:
            self.repairs.add("doubled-opening-brace")
            at, char = self._peek(at + 1)
        while char != closer:
            key, at = self._key(at)
            value, at = self.value(at)
            if key in members:
                if not same(members[key], value):
                    raise unreadable("ambiguous", f"the key {key[:40]!r} has two values", text, at)
                self.repairs.add("repeated-key")
            members[key] = value
            comma = _PLAIN_COMMA.match(text, at)
            if comma:
                at = comma.end()
                continue
            end = at
            at, char = self._peek(at)
            if char == closer:
                break
            if char in (",", ";"):
                at, char = self._after_member_separator(at, char, closer)
            elif self._closed_by_parent(char, members):
                return members, at
            elif len(self.closers) == 1 and _OUTPUT_ENDS.match(text, at):
                if type(value) in (int, float):
                    raise unreadable("truncated", "the number may have had more digits", text, at)
                self.unclosed = True
                self.closers.pop()
                return members, end
            elif at == end and char not in CLOSING_QUOTE:
                raise self._stuck(at, f"expected ',' or '{closer}'")
            else:
                self.repairs.add("missing-comma")
        self.closers.pop()
        return members, at + 1

    def _after_member_separator(self, at: int, separator: str, closer: str) -> tuple[int, str]:
        if separator == ";":
            self.repairs.add("semicolon")
        at, char = self._peek(at + 1)
        while char == ",":  # Between members, unlike between elements, no value can have gone missing.
            self.repairs.add("doubled-comma")
            at, char = self._peek(at + 1)
        if char == closer:
            self.repairs.add("trailing-comma")
        return at, char

    def _elements(self, at: int, closer: str) -> tuple[list[Json], int]:
        self._enter(closer)
        elements: list[Json] = []
        text = self.text
        at, char = self._peek(at)
        while char != closer:
            value, at = self.value(at)
            elements.append(value)
            comma = _PLAIN_COMMA.match(text, at)
            if comma:
                at = comma.end()
                continue
            end = at
            at, char = self._peek(at)
            if char == closer:
                if closer == ")" and len(elements) == 1:
                    raise unreadable("ambiguous", "parentheses may or may not make a tuple", text, at)
            elif char == ",":
                at, char = self._peek(at + 1)
                if char == closer:
                    self.repairs.add("trailing-comma")
            elif self._closed_by_parent(char, elements):
                return elements, at
            elif isinstance(value, str) and char in ("'", '"') and self._is_python():
                raise unreadable("ambiguous", "adjacent strings may be one or two", text, at)
            elif "\n" in text[end:at] or char == "{" or (at > end and char in ('"', "[")):
                # Not [1 200], which may be one number.
                self.repairs.add("missing-comma")
            else:
                raise self._stuck(at, f"expected ',' or '{closer}'")
        self.closers.pop()
        return elements, at + 1

    def _closed_by_parent(self, char: str, container: JsonObject | list[Json]) -> bool:
        """Close a container that lacks its bracket, as in `{"a": [1, 2}`."""
        if len(self.closers) < 2 or char != self.closers[-2]:
            return False
        children = container.values() if isinstance(container, dict) else container
        if any(type(child) is type(container) for child in children):
            return False  # The bracket may be missing from that child, which then took ours.
        self.repairs.add("missing-closing-bracket")
        self.closers.pop()
        return True

    def _key(self, at: int) -> tuple[str, int]:
        """A key and the colon after it."""
        text = self.text
        plain = _PLAIN_KEY.match(text, at)
        if plain:
            kind = plain.lastindex or 0
            if kind > 1:
                self.repairs.add("single-quotes" if kind == 2 else "unquoted-keys")
            return plain[kind], plain.end()
        match = _KEY.match(text, at)
        if not match:
            raise self._stuck(at, "expected a key")
        kind = match.lastindex or 0
        if kind > 1:
            self.repairs.add("unquoted-keys" if kind > 3 else quote_repair(text[at]))
        key = match[kind]
        if _MARKDOWN_KEY.fullmatch(key):
            self.repairs.add("escaped-underscore")
            key = key.replace("\\", "")
        elif kind <= 3:
            key = unescape(text, *match.span(kind), self.repairs, self._is_python())
        at, _ = self._peek(match.end())
        colon = _COLON.match(text, at)
        if not colon:
            raise self._stuck(at, "expected ':'")
        if colon[1] != ":":
            self.repairs.add("full-width-punctuation" if colon[1] == "：" else "equals-sign")
        return key, colon.end()

    def _number_or_literal(self, at: int) -> tuple[Json, int]:
        if number := _NUMBER.match(self.text, at):
            if not _JSON_NUMBER.fullmatch(number[0]):
                self.repairs.add("number-format")
            return to_number(number[0]), number.end()
        word = _WORD.match(self.text, at)
        # A lower-case "none" is as likely a string that lost its quotes.
        if not word or word[0].lower() not in _LITERALS or word[0] == "none":
            raise self._stuck(at, "expected a value")
        if not word[0].islower():
            self.repairs.add("python-literals")
        return _LITERALS[word[0].lower()], word.end()

    def _gemma_string(self, at: int) -> tuple[str, int]:
        start = at + len(GEMMA_QUOTE)
        end = self.text.find(GEMMA_QUOTE, start)
        if end < 0:
            raise unreadable("truncated", "the text ends inside a string", self.text, len(self.text))
        self.repairs.add("token-quotes")
        return self.text[start:end], end + len(GEMMA_QUOTE)

    def _peek(self, at: int) -> tuple[int, str]:
        """The next character that means something, and its position; "" at the end."""
        text = self.text
        while True:
            char = text[at : at + 1]
            if char in " \t\r\n" and (white := _WHITE.match(text, at)):
                at = white.end()
                char = text[at : at + 1]
            if char in _FULL_WIDTH:
                self.repairs.add("full-width-punctuation")
                return at, _FULL_WIDTH[char]
            filler = _FILLER.match(text, at) if char in _FILLER_STARTS or char.isspace() else None
            if not filler:
                return at, char
            if _ELISION.match(text, at) and filler["comment"]:
                raise unreadable("truncated", "a comment stands for what was left out", text, at)
            self.repairs.add("comments" if filler["comment"] else "odd-white-space")
            at = filler.end()

    def _is_python(self) -> bool:
        return self.python or "single-quotes" in self.repairs

    def _enter(self, closer: str) -> None:
        if len(self.closers) >= MAX_DEPTH:
            raise too_deep()
        self.closers.append(closer)

    def _stuck(self, at: int, problem: str) -> Unreadable:
        if _CUT_TOKEN.match(self.text, at):
            return unreadable("truncated", "the text ends inside the value", self.text, len(self.text))
        if _ELISION.match(self.text, at):
            return unreadable("truncated", "an ellipsis stands for what was left out", self.text, at)
        return unreadable("ambiguous", problem, self.text, at)


def read_whole(text: str, repairs: set[str]) -> Json:
    """The value that is all of `text`, white space aside."""
    text = text.strip()
    reader = Reader(text)
    value, end = reader.value(0)
    if reader.unclosed:
        raise unreadable("truncated", "the object is not closed", text, end)
    if end < len(text):
        raise unreadable("ambiguous", "text follows the value", text, end)
    repairs |= reader.repairs
    return value
