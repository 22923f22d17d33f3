"""`parse_json`: choose the one value that a reply gives."""

import re

from protoprobe.core.jsontext import Json, JsonObject, excerpt
from protoprobe.parsing.fitting import declared_key, declared_properties, fit, is_full
from protoprobe.parsing.results import Parsed, ParseError, check_length, same, unreadable
from protoprobe.parsing.scanning import Candidate, Scan, is_citation
from protoprobe.parsing.strict import read_strict
from protoprobe.parsing.validation import TYPE_NAMES, allowed_types

_ESCAPED_THROUGHOUT = re.compile(r'(?:[\[{\s]|\\n){1,40}+\\"')
_JSON_STARTS = frozenset('{["-0123456789tfn')


def parse_json(text: str, schema: JsonObject | None = None) -> Parsed:
    """The one JSON value in `text`, with the name of each repair that it took.

    With a schema, the value meets it. Valid JSON that meets the schema is returned unchanged.
    Raises ParseError when the value is absent, cut off, open to two readings, off the schema or too large.
    """
    check_length(text)
    repairs: set[str] = set()
    text = text.strip(" \t\r\n")
    if (
        _ESCAPED_THROUGHOUT.match(text)
        and (inner := read_strict(f'"{text}"', 0))
        and inner[1] == len(text) + 2
    ):
        text = inner[0]
        repairs.add("escaped-quotes")
    found = read_strict(text, 0) if text[:1] in _JSON_STARTS else None
    if found and found[1] == len(text):
        value = found[0]
    else:
        value = _recover(Scan(text, starts_valid=found is not None), schema, repairs)
    if schema is not None:
        value = fit(value, schema, repairs)
    return Parsed(value, tuple(sorted(repairs)))


def _recover(scan: Scan, schema: JsonObject | None, repairs: set[str]) -> Json:
    text = scan.text
    answers = _answers(scan.candidates, schema)
    if not answers:
        raise ParseError("no-json", f"no JSON value in {excerpt(text[:100])}")
    if scan.debris is not None:
        raise unreadable("ambiguous", "a piece of JSON lies outside the value", text, scan.debris)
    repairs |= scan.wrappers
    if len(answers) < len(scan.candidates):
        repairs.add("surrounding-prose")
    if len(answers) > 1 and {answer.value == {} for answer in answers} == {True, False}:
        answers = [answer for answer in answers if answer.value != {}]
        repairs.add("empty-object")  # What a stream's placeholder leaves when deltas are appended to it.
    for answer in answers:
        if answer.nested:
            raise ParseError("ambiguous", f"{excerpt(answer.value)} is inside brackets that are not JSON")
        if answer.unclosed:
            if not is_full(answer.value, schema):
                raise ParseError("truncated", "the object is not closed, and may have had more members")
            repairs.add("missing-closing-brace")
        if answer is not answers[0] and not same(answer.value, answers[0].value):
            values = f"{excerpt(answers[0].value, 80)} and {excerpt(answer.value, 80)}"
            raise ParseError("ambiguous", f"there are two different values, {values}")
        repairs |= answer.repairs
    if len(answers) > 1:
        repairs.add("repeated-value")
    return answers[0].value


def _answers(candidates: list[Candidate], schema: JsonObject | None) -> list[Candidate]:
    """The candidates that may be meant as the answer. Breaking the schema does not make one an aside."""
    if len(candidates) == 1 and not candidates[0].inline:
        return candidates
    types = allowed_types(schema or {}, schema or {})
    meant = [each for each in candidates if not (each.inline and is_citation(each.value))]
    if not meant and "array" in types:
        return [each for each in candidates if len(each.value) > 1]
    if schema is None or len(meant) == 1:
        return meant
    properties = declared_properties(schema)
    return [each for each in meant if _on_topic(each, types, properties)] or meant


def _on_topic(candidate: Candidate, types: frozenset[str], properties: JsonObject) -> bool:
    value = candidate.value
    if isinstance(value, dict) and value and properties:
        return candidate.unclosed or any(declared_key(key, properties) in properties for key in value)
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return True
    return isinstance(value, dict | str) or TYPE_NAMES[type(value)] in types
