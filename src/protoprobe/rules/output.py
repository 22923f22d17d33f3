"""JSON mode and output schemas."""

import re

from protoprobe.core.jsontext import excerpt, is_json, loads
from protoprobe.core.reading import Reading
from protoprobe.core.reply import Finish
from protoprobe.core.request import Assistant
from protoprobe.core.rule import Evidence, rule
from protoprobe.rules.defects import describe_damage

LONGEST_INDENT = 64
# How JSON can begin, and `<`, which may open reasoning that the limit cut short.
_PLAUSIBLE_START = re.compile(r'\s*(?:$|[{\["<\d-]|true|false|null)')


@rule("error", breaks="Parsing the answer raises.")
def json_output_is_json(seen: Reading) -> Evidence | None:
    """When JSON output was asked for, the answer is one JSON value and nothing else."""
    reply = seen.reply
    if not _owes_json(seen):
        return None
    was_cut = reply.finish is Finish.LENGTH or seen.may_be_cut_on_request
    if reply.finish is Finish.STOP and not was_cut and not is_json(reply.final_text):
        return Evidence(describe_damage(reply.final_text), "valid JSON")
    # With tools on offer, prose that was cut short may have been leading up to a call.
    if was_cut and not seen.request.tools and not _PLAUSIBLE_START.match(reply.final_text):
        return Evidence(excerpt(reply.final_text), "the beginning of a JSON value")
    return None


@rule("error", breaks="The whole token limit is spent, and the JSON is never closed.")
def json_output_does_not_run_away(seen: Reading) -> Evidence | None:
    """The grammar that forces JSON does not let the model pad it with whitespace until the token limit."""
    text = seen.reply.final_text
    padding = len(text) - len(text.rstrip())
    if (
        _owes_json(seen)
        and seen.reply.finish is Finish.LENGTH
        and padding > max(LONGEST_INDENT, len(text) // 2)
    ):
        return Evidence(f"{excerpt(text.rstrip())} and {padding} whitespace characters", "a closed document")
    return None


@rule("error", breaks="Code that trusts the schema gets missing keys and wrong types.")
def strict_output_fits_the_schema(seen: Reading) -> Evidence | None:
    """Output under a strict schema is valid against it."""
    return _misfit(seen, strict=True)


@rule("note", breaks="The application gets invalid output unless it validates.")
def output_fits_the_schema(seen: Reading) -> Evidence | None:
    """Output under a schema that is not strict should still be valid against it."""
    return _misfit(seen, strict=False)


def _owes_json(seen: Reading) -> bool:
    reply = seen.reply
    # A reply that continues the client's own opening is only the rest of the JSON.
    is_prefilled = any(isinstance(message, Assistant) for message in seen.request.messages[-1:])
    return (
        bool(seen.request.output)
        and not is_prefilled
        and not (reply.tool_calls or reply.refusal or reply.other_calls)
    )


def has_output_to_validate(seen: Reading, *, strict: bool) -> bool:
    output, reply = seen.request.output, seen.reply
    if not (output and output.schema and output.strict == strict and _owes_json(seen)):
        return False
    return reply.finish is Finish.STOP and is_json(reply.final_text)


def _misfit(seen: Reading, *, strict: bool) -> Evidence | None:
    if has_output_to_validate(seen, strict=strict) and (broken := seen.output_misfits()):
        value = loads(seen.reply.final_text)
        return Evidence(f"{excerpt(value)}, where {broken[0]}", "output valid against the schema")
    return None
