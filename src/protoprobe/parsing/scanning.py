"""Finds the values in a reply, among prose, fences and reasoning, without taking a part for the whole."""

import re
from dataclasses import dataclass

from protoprobe.core.jsontext import Json
from protoprobe.parsing.markers import REASONING_CLOSER, REASONING_OPENER, reasoning_end
from protoprobe.parsing.reader import Reader
from protoprobe.parsing.results import ParseError, Unreadable, unreadable
from protoprobe.parsing.strict import read_strict

_LANDMARK = re.compile(
    r"(?=[<\[\]{}｛｝［］`~\"'a\n])"  # Lets the engine skip ordinary prose quickly.
    rf"(?:(?P<think>{REASONING_OPENER})|(?P<thought>{REASONING_CLOSER})|(?P<open>[\[{{｛［])"
    r"|(?P<close>[\]}｝］])|(?P<fence>(?:`{3,}+|~{3,}+)[\w-]*+)|(?P<paragraph>\n\n)"
    r"""|(?P<member>["']:\s*+(?=["'\d\[{-]|true|false|null)))"""
)
_REASONING_CLOSER = re.compile(REASONING_CLOSER)
_BLANK = re.compile(r"[\s\ufeff\u200b]*+")
_ONLY_SCALAR = re.compile(r"[\w.+-]++(?=\s*+(?:```\s*+)?\Z)")
_FIRST_KEY = re.compile(r'"[^"\n]*+"\s*+:\s*+(?:["\[{\d-]|true|false|null)')
_SEEMS_JSON = re.compile(r"""["'“:：]""")
_EXTRA_CLOSERS = re.compile(r"(?:\s*+[\]}])++")
_CARRIES_ON = re.compile(
    r"""\s*+(?:[,，]\s*+(?:["'“\d]|\w++:\s*+["'\d\[{])|:\s*+["'\d\[{])|[^\s"'`<{\[]{1,80}+["']|\\(?!n)"""
)
_AFTER_KEY = re.compile(r"""[,{]\s*+["']\w++["']:\s*+\Z""")
_JSON_IN_QUOTES = re.compile(r"""["'][\[{\s]++\"""")
_LINE_ENDS = re.compile(r"[ \t\r]*+(?:\n|```|\Z)")
_COSTLY_ATTEMPTS = 4  # For readings that may take a pass over the whole text, and then come to nothing.


@dataclass(slots=True)
class Candidate:
    value: Json
    repairs: set[str]
    inline: bool
    """It shares its line with prose, as a citation does."""
    nested: bool
    """It is inside brackets that could not be read, so it may be a part of something larger."""
    unclosed: bool


class Scan:
    """One pass over `text`. Raises ParseError if something that seems to be JSON cannot be read."""

    def __init__(self, text: str, starts_valid: bool) -> None:
        self.text = text
        self.candidates: list[Candidate] = []
        self.wrappers: set[str] = set()
        """What was round the candidates, as names of repairs."""
        self.debris: int | None = None
        """The position of a piece of JSON that belongs to no candidate."""
        self._open_brackets = 0
        self._beside_value = False
        self._strict_attempts = _COSTLY_ATTEMPTS
        self._apostrophe_attempts = _COSTLY_ATTEMPTS
        self._starts_valid = starts_valid
        at = self._start_of_answer(0)
        while landmark := _LANDMARK.search(text, at):
            self._note_prose(at, landmark.start())
            at = self._visit(landmark)
        self._note_prose(at, len(text))

    def _visit(self, landmark: re.Match[str]) -> int:
        kind, (start, end) = landmark.lastgroup, landmark.span()
        if kind == "open":
            return self._read(start)
        if kind == "think":
            after = reasoning_end(self.text, landmark)
            if after is None:
                raise ParseError("truncated", f"the text ends inside the reasoning that {landmark[0]} opens")
            self.wrappers.add("reasoning")
            return self._start_of_answer(after)
        if kind == "thought":  # The opener was in the prompt: all so far was reasoning.
            self.candidates, self.wrappers, self.debris = [], {"reasoning"}, None
            self._open_brackets, self._beside_value = 0, False
            return self._start_of_answer(end)
        if kind == "fence":
            self.wrappers.add("fenced")
            self._open_brackets, self._beside_value = 0, False
            return self._start_of_answer(end)
        if kind == "paragraph":
            self._open_brackets, self._beside_value = 0, False
        elif kind == "close" and self._open_brackets:
            self._open_brackets -= 1
        elif self.debris is None and (kind == "close" or self._beside_value):
            self.debris = start  # Further off, "key": value is more likely an explanation.
        return end

    def _start_of_answer(self, at: int) -> int:
        """Only where an answer starts can a value do without an opening bracket."""
        text = self.text
        start = _skip(_BLANK, text, at)
        if text[at:start].strip(" \t\r\n"):
            self.wrappers.add("byte-order-mark" if "\ufeff" in text[at:start] else "odd-white-space")
        if self.candidates:
            return start
        if _FIRST_KEY.match(text, start):
            return self._read(start, braceless=True)
        if text.startswith("'", start):
            if not self._apostrophe_attempts:
                return start
            self._apostrophe_attempts -= 1
        if _JSON_IN_QUOTES.match(text, start):
            if (
                text[start] == "'" and "\\" in text
            ):  # A shell's quotes keep backslashes; Python's double them.
                raise ParseError("ambiguous", "the escapes may belong to the JSON or to the quotes round it")
            return start
        if text.startswith(('"', "'"), start) or _ONLY_SCALAR.match(text, start):
            return self._read_scalar(start)
        return start

    def _read_scalar(self, start: int) -> int:
        text = self.text
        reader = Reader(text)
        try:
            value, end = reader.value(start)
        except Unreadable as error:
            return self._after_broken(error) if text.startswith(('"', "'{", "'["), start) else start
        after = _skip(_BLANK, text, end)
        if after < len(text) and not text.startswith("```", after):
            return start if text[start] not in "\"'" or text[start + 1] in "[{" else end
        if not isinstance(value, str) and end == len(text) and "fenced" in self.wrappers:
            raise unreadable("truncated", "the text ends inside a fence", text, end)
        self.candidates.append(Candidate(value, reader.repairs, False, False, False))
        return end

    def _read(self, start: int, braceless: bool = False) -> int:
        text = self.text
        reader = Reader(text)
        found = None
        if self._strict_attempts and not braceless and (start or self._starts_valid):
            found = read_strict(text, start)
            self._strict_attempts -= found is None
        try:
            value, end = found or (reader.members(start, "}") if braceless else reader.value(start))
        except Unreadable as error:
            if error.reason == "truncated" or _SEEMS_JSON.search(text, start, error.position):
                return self._after_broken(error)
            self.wrappers.add("surrounding-prose")  # Such as {placeholder} or [a link].
            if not text.startswith(")", error.position):  # That closes an interval, [0, 1).
                self._open_brackets += len(reader.closers) + ("doubled-opening-brace" in reader.repairs)
            return error.position
        if braceless:
            reader.repairs.add("missing-opening-brace")
        inline = not (_starts_line(text, start) and _LINE_ENDS.match(text, end))
        nested = self._open_brackets > 0 or bool(_AFTER_KEY.search(text, max(start - 60, 0), start))
        self._beside_value = not is_citation(value)
        self.candidates.append(Candidate(value, reader.repairs, inline, nested, reader.unclosed))
        if nested:
            return end
        if extra := _EXTRA_CLOSERS.match(text, end):
            reader.repairs.add("extra-closing-bracket")
            end = extra.end()
        # A quote straight after the value means that the value ended inside one of its own strings.
        stray_quote = text.startswith(('"', "'"), end) and text[start - 1 : start] != text[end]
        if (stray_quote or _CARRIES_ON.match(text, end)) and not is_citation(value) and self.debris is None:
            self.debris = end
        return end

    def _after_broken(self, error: Unreadable) -> int:
        """A broken value may be the real answer, so nothing else will do; unless it was only a draft."""
        closer = _REASONING_CLOSER.search(self.text, error.position)
        # Reasoning starts with words. Without any, the closer is more likely inside one of the value's strings.
        if not closer or "surrounding-prose" not in self.wrappers:
            raise ParseError(error.reason, error.message) from None
        return closer.start()

    def _note_prose(self, start: int, end: int) -> None:
        if start < end and not self.text[start:end].isspace():
            self.wrappers.add("surrounding-prose")


def is_citation(value: Json) -> bool:
    """Whether prose might hold this without meaning it as JSON, as in "see [1]" or "- [ ] to do"."""
    return isinstance(value, list) and all(type(item) is int for item in value)


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _starts_line(text: str, at: int) -> bool:
    before = text[max(at - 40, 0) : at].rstrip(" \t\ufeff")
    return not before or before.endswith(("\n", ">", "```", "```json"))
