"""The ids and names of tool calls."""

import re
from collections import Counter

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.reply import Finish
from protoprobe.core.request import Assistant, Call
from protoprobe.core.rule import Evidence, rule

LONGEST_PORTABLE_ID = 64

_CUTS = (Finish.LENGTH, Finish.FILTERED, Finish.FAILED)
_CONTROL_TOKEN = re.compile(r"<[|｜]|[|｜]>|</?tool_call>|\[(?:ARGS|TOOL_CALLS)\]|^functions\.")


def finished_calls(seen: Reading) -> list[Call]:
    """The calls presented as complete. When the provider admits to a cut, the last one is not."""
    return seen.reply.tool_calls[:-1] if seen.reply.finish in _CUTS else seen.reply.tool_calls


@rule("error", breaks="The result cannot be paired with its call, and the next request is refused.")
def call_has_an_id(seen: Reading) -> Evidence | None:
    """Each tool call has a non-empty id, in dialects that pair results by id."""
    for call in finished_calls(seen) if seen.traits.call_ids else ():
        if not call.id:
            return Evidence(f"a call to {excerpt(call.name)} with no id", "a non-empty string")
    return None


@rule("error", breaks="One result overwrites the other, or the next request is refused.")
def call_ids_are_distinct(seen: Reading) -> Evidence | None:
    """The calls of one reply have different ids."""
    if len(seen.reply.tool_calls) < 2:
        return None
    for id, count in Counter(call.id for call in seen.reply.tool_calls if call.id).items():
        if count > 1:
            return Evidence(f"{count} calls with the id {excerpt(id)}", "an id each")
    return None


@rule("warning", breaks="Frameworks that key calls by id take the new call for an answered one.")
def call_id_is_new(seen: Reading) -> Evidence | None:
    """A call's id is not one that the conversation already holds."""
    for call in seen.reply.tool_calls:
        turns = (message for message in seen.request.messages if isinstance(message, Assistant))
        if call.id and any(call.id == earlier.id for turn in turns for earlier in turn.calls):
            return Evidence(f"the id {excerpt(call.id)} again", "a new id")
    return None


@rule("warning", breaks="Other providers refuse a history that holds the id.")
def call_id_is_short(seen: Reading) -> Evidence | None:
    """A call's id has at most 64 characters."""
    for call in seen.reply.tool_calls:
        if call.id and len(call.id) > LONGEST_PORTABLE_ID:
            return Evidence(f"an id of {len(call.id)} characters", f"at most {LONGEST_PORTABLE_ID}")
    return None


@rule("error", breaks="There is no tool to run.")
def call_has_a_name(seen: Reading) -> Evidence | None:
    """Each tool call names a tool."""
    if any(not call.name for call in finished_calls(seen)):
        return Evidence("a call with no name", "a tool's name")
    return None


@rule("error", breaks="Looking the tool up fails.")
def call_name_has_no_control_tokens(seen: Reading) -> Evidence | None:
    """A call's name holds none of the model's control tokens."""
    for call in seen.reply.tool_calls:
        if _CONTROL_TOKEN.search(call.name) and not seen.request.tool(call.name):
            return Evidence(excerpt(call.name), "the tool's name alone")
    return None


@rule("note", breaks="The tool runs twice.")
def calls_are_not_duplicates(seen: Reading) -> Evidence | None:
    """A reply does not make the same call twice."""
    if len(seen.reply.tool_calls) < 2:
        return None
    for (name, raw), count in Counter((call.name, call.raw) for call in seen.reply.tool_calls).items():
        if count > 1:
            return Evidence(f"{count} calls to {excerpt(name)} with {excerpt(raw)}", "one")
    return None


@rule("note", breaks="Looking the tool up fails unless the agent checks the name.")
def call_names_a_declared_tool(seen: Reading) -> Evidence | None:
    """Each call names a tool that the request declared."""
    for call in () if seen.request.other_tools else finished_calls(seen):
        if call.name and not seen.request.tool(call.name):
            return Evidence(
                excerpt(call.name), f"one of {excerpt([tool.name for tool in seen.request.tools])}"
            )
    return None
