"""One family's run of calls, from its first marker to its last."""

import re
from collections.abc import Mapping

from protoprobe.core.jsontext import JsonObject
from protoprobe.parsing.bodies import Draft, read_body
from protoprobe.parsing.families import MARKED_FAMILIES, Family, match
from protoprobe.parsing.results import unreadable

Tools = Mapping[str, JsonObject | None]

_LONGEST_HEAD = 400


def read_section(family: Family, tools: Tools, text: str, at: int) -> tuple[list[Draft], int] | None:
    """The calls at `at` and their end, or None if the text there is not in this family's markup."""
    repairs: set[str] = set()
    if family.section_opener:
        if opener := match(family.section_opener, text, at):
            at = _past(family, opener, repairs)
        else:
            repairs.add("missing-opening-marker")
    drafts: list[Draft] = []
    while head := match(family.head, text, at):
        calls, at = _read_call(family, tools, head)
        drafts += calls
        if not family.section_opener:
            break
    if not drafts:
        return None
    if family.section_closer:
        if closer := match(family.section_closer, text, at):
            at = _past(family, closer, repairs)
        else:
            _refuse_cut_marker(text, at)
            repairs.add("missing-closing-marker")
    for draft in drafts:
        draft.repairs |= repairs
    return drafts, at


def _read_call(family: Family, tools: Tools, head: re.Match[str]) -> tuple[list[Draft], int]:
    text = head.string
    repairs: set[str] = set()
    name = head.groupdict().get("name", "")
    schema = tools.get(name) or tools.get(name.removeprefix("functions.")) or {}
    drafts, at = read_body(family, name, schema, text, _past(family, head, repairs))
    if family.closer:
        if closer := match(family.closer, text, at):
            at = _past(family, closer, repairs)
        else:
            repairs.add("missing-closing-marker")
    if "missing-closing-marker" in repairs or not family.closer:
        _refuse_leftovers(text, at)
    for draft in drafts:
        draft.repairs |= repairs
    return drafts, at


def _past(family: Family, marker: re.Match[str], repairs: set[str]) -> int:
    if family.bent and re.search(family.bent, marker[0]):
        repairs.add("bent-marker")
    return marker.end()


def _refuse_leftovers(text: str, at: int) -> None:
    """With no closing marker after a body, check that the body did not end too early."""
    if match(r"[;,]\s*+\Z", text, at):
        raise unreadable("truncated", "the text ends between two calls", text, len(text))
    if match(r"""[^\n<{\[]{0,200}?["'\]}]\s*+[\]}:]|[\]}{]""", text, at):
        raise unreadable("ambiguous", "a piece of JSON follows the call", text, at)


def _refuse_cut_marker(text: str, at: int) -> None:
    if match(r"<(?!/)[^>]{0,200}+\Z", text, at):
        raise unreadable(
            "truncated", "the text ends inside a marker that may open another call", text, len(text)
        )


def is_cut_opener(text: str, at: int) -> bool:
    """Whether the text from `at` to its end is the beginning of some family's opening markup."""
    rest = text[at : at + _LONGEST_HEAD + 1]
    if len(rest) > _LONGEST_HEAD:
        return False
    import regex  # For partial matches, which `re` lacks; few texts get this far.

    return any(
        regex.match(rf"(?:{family.section_opener})?\s*(?:{family.head})", rest.rstrip(), partial=True)
        for family in MARKED_FAMILIES
    )
