"""`find_tool_calls`: tell the calls in a reply from markup that it only quotes."""

import re

from protoprobe.parsing.bodies import Draft
from protoprobe.parsing.families import (
    CALL_OPENER,
    CALL_REMNANT,
    MARKED_FAMILIES,
    PARAMETER_CLOSER,
    UNMARKED_FAMILIES,
    Family,
    match,
)
from protoprobe.parsing.fitting import fit
from protoprobe.parsing.markers import REASONING_CLOSER, REASONING_OPENER, reasoning_end
from protoprobe.parsing.results import ParsedCall, ParseError, Unreadable, check_length, unreadable
from protoprobe.parsing.sections import Tools, is_cut_opener, read_section

_CALL_OPENER = re.compile(CALL_OPENER)
_REASONING_CLOSER = re.compile(REASONING_CLOSER)
_UNMARKED_OPENER = r"(?<![^\n])[ \t]*+(?:\[?\s?\{|\[?[\w.-]++\(|\[\n|call:)"
_LANDMARK = re.compile(
    rf"(?P<think>{REASONING_OPENER})|(?P<thought>{REASONING_CLOSER})|(?P<marked>{CALL_OPENER})"
    rf"|(?P<stray>{PARAMETER_CLOSER})|(?P<block>(?P<fence>`{{3,}}+)\w*+(?![(:\w]))"
    rf"|(?P<code>``(?:[^`\n]|`(?!`))*+``|`[^`\n]*+`)"
    rf"|(?P<remnant>{CALL_REMNANT})"
    r"|(?P<blockquote>(?<![^\n])> [^\n]*+)"
    rf"|(?P<unmarked>{_UNMARKED_OPENER})"
)
_REPLY_ENDS = r"(?:;|</tool_call>|</s>|<[|｜][\w▁]++[|｜]>|\s)*+\Z"
_SENTENCE_GOES_ON = re.compile(r"""(?:<\|eo[mt]_id\|>)?[ \t]*+(?!call:)[\w"”'`),.。，]""")
_NAMED_TOOL = re.compile(r"""name["']\s*+:\s*+["']([\w.-]++)["']|call:([\w.-]++)\{|(?<![\w.-])([\w.-]++)\(""")
_BEFORE_A_CALL = ("\n", ">", "}", "```", ".", "!", "。", "！")
_ARGUMENTS_KEY = re.compile('"(?:arguments|parameters)"')
_OBJECT = {"type": "object"}


def find_tool_calls(text: str, tools: Tools) -> list[ParsedCall]:
    """The calls to `tools`, a schema by name, that `text` makes in any model family's markup.

    Markup in reasoning, in code quotes or in the middle of a sentence is no call, nor is one to another tool.
    Raises ParseError rather than return some of the calls, or arguments that may not be what was meant.
    """
    check_length(text)
    if not _has_marker(text) and not (any(char in text for char in "{(") and any(n in text for n in tools)):
        return []
    return _Search(text, tools).calls()


def _has_marker(text: str) -> bool:
    return ("<" in text or "[TOOL_CALLS]" in text) and _CALL_OPENER.search(text) is not None


class _Search:
    def __init__(self, text: str, tools: Tools) -> None:
        self.text = text
        self.tools = tools
        self.found: list[tuple[Family, Draft]] = []
        self.unread: int | None = None
        """The position of markup that is part of no call."""
        self.answer_start = 0
        self.last_call_end = 0

    def calls(self) -> list[ParsedCall]:
        at = self._start_answer(0)
        while landmark := _LANDMARK.search(self.text, at):
            try:
                at = self._visit(landmark)
            except Unreadable as error:
                closer = _REASONING_CLOSER.search(self.text, error.position)
                if not closer:
                    raise ParseError(error.reason, error.message) from None
                at = closer.start()  # It was a draft.
        if not any(self._declared(draft.name) for _, draft in self.found):
            return []
        if self.unread is not None:
            raise unreadable("ambiguous", "markup lies outside the calls", self.text, self.unread)
        return [self._checked(family, draft) for family, draft in self.found]

    def _visit(self, landmark: re.Match[str]) -> int:
        kind, (start, end) = landmark.lastgroup, landmark.span()
        if kind == "marked":
            return self._marked(start) or end
        if kind == "unmarked":
            return self._unmarked(start) or end
        if kind == "block":
            return self._fence(landmark)
        if kind == "think":
            after = reasoning_end(self.text, landmark)
            if after is None and _CALL_OPENER.search(self.text, end):
                raise ParseError("truncated", f"the text ends inside the reasoning that {landmark[0]} opens")
            return len(self.text) if after is None else self._start_answer(after)
        if kind == "thought":  # The opener was in the prompt: all so far was reasoning.
            self.found, self.unread = [], None
            return self._start_answer(end)
        if kind == "stray" and self.found:
            self.unread = start
        if kind == "remnant" and self.text[start - 1 : start] != " ":  # After a space it is a mention.
            if self.text[self.last_call_end : start].strip():
                self.unread = start
            self.last_call_end = end
        return end

    def _start_answer(self, at: int) -> int:
        blank = match(r"[\s\ufeff]*+", self.text, at)
        self.answer_start = blank.end() if blank else at
        return self._unmarked(self.answer_start) or self.answer_start

    def _fence(self, fence: re.Match[str]) -> int:
        """A fenced block is an example, unless it holds only calls and is the whole answer."""
        text, at = self.text, fence.end()
        if fence.start() == self.answer_start and not self.found:
            while (blank := match("", text, at)) and (end := self._marked_or_unmarked(blank.end())):
                at = end
            if self.found and match(rf"(?:```)?{_REPLY_ENDS}", text, at):
                for _, draft in self.found:
                    draft.repairs.add("fenced")
                return len(text)
            self.found, self.unread = [], None
        closing = text.find(fence["fence"], at)
        return len(text) if closing < 0 else closing + len(fence["fence"])

    def _marked_or_unmarked(self, start: int) -> int | None:
        if _CALL_OPENER.match(self.text, start):
            return self._marked(start)
        return self._unmarked(start, fenced=True)

    def _marked(self, start: int) -> int | None:
        text = self.text
        before = text[max(start - 40, 0) : start].rstrip(" \t")
        in_sentence = start > self.answer_start and not before.endswith(_BEFORE_A_CALL)
        for family in MARKED_FAMILIES:
            try:
                section = read_section(family, self.tools, text, start)
            except Unreadable as error:
                if in_sentence and self._is_sketch(start, error):
                    return error.position
                raise
            if section:
                drafts, end = section
                if not (in_sentence and _SENTENCE_GOES_ON.match(text, end)):
                    self.found += [(family, draft) for draft in drafts]
                self.last_call_end = end
                return end
        if is_cut_opener(text, start):
            raise unreadable("truncated", "the text ends inside a call's opening markup", text, len(text))
        if not in_sentence and self.unread is None:
            self.unread = start
        return None

    def _unmarked(self, start: int, fenced: bool = False) -> int | None:
        """With no marker to go by, a call must start a line, name a declared tool and end the reply."""
        text = self.text
        for family in UNMARKED_FAMILIES:
            try:
                section = read_section(family, self.tools, text, start)
            except Unreadable as error:
                if self._is_attempt(start, error):
                    raise
                return max(error.position, start + 1)
            if not section:
                continue
            drafts, end = section
            after_prose = not fenced and start > self.answer_start
            is_code = after_prose and "missing-list-brackets" in drafts[0].repairs
            is_closed = family.closer and "missing-closing-marker" not in drafts[0].repairs
            is_delimited = fenced or is_closed or match(_REPLY_ENDS, text, end)
            if is_delimited and not is_code and any(draft.name in self.tools for draft in drafts):
                if earlier := _ARGUMENTS_KEY.search(text, max(self.answer_start, self.last_call_end), start):
                    self.unread = earlier.start()  # An earlier call, too damaged to be seen as one.
                self.last_call_end = end
                for draft in drafts:
                    draft.repairs.update(["surrounding-prose"] if after_prose else [])
                    self.found.append((family, draft))
            return end
        return None

    def _is_sketch(self, start: int, error: Unreadable) -> bool:
        """Whether unreadable markup only shows the format, as <tool_call>{...}</tool_call> does."""
        written = self.text[start : error.position]
        return error.position < len(self.text) and not any(name in written for name in self.tools)

    def _is_attempt(self, start: int, error: Unreadable) -> bool:
        """Whether unreadable text with no marker was meant as a call, unlike the signature `search(query)`."""
        written = self.text[start : error.position + 1].lstrip()
        named = _NAMED_TOOL.search(written)
        if not named or named[named.lastindex or 0] not in self.tools:
            return False
        return error.reason == "truncated" or written.startswith(("[", "{"))

    def _declared(self, name: str) -> str | None:
        unprefixed = name.removeprefix("functions.")
        return name if name in self.tools else unprefixed if unprefixed in self.tools else None

    def _checked(self, family: Family, draft: Draft) -> ParsedCall:
        name = self._declared(draft.name)
        if name is None:
            raise ParseError("schema", f"one of the calls is to {draft.name[:40]!r}, which is not a tool")
        arguments = draft.arguments
        if not isinstance(arguments, dict):
            arguments = fit(arguments, _OBJECT, draft.repairs)
        arguments = fit(arguments, self.tools[name] or {}, draft.repairs)
        return ParsedCall(name, arguments, family.name, family.marked, tuple(sorted(draft.repairs)))
