"""Faults that need a combination which no fixed probe sends. Only fuzzing finds them."""

import json
from dataclasses import replace
from itertools import pairwise

from protoprobe.core.jsontext import JsonObject
from protoprobe.core.metaschema import subschemas
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import Call, Request, Tool
from protoprobe.reference.behaviours.kit import (
    CHAT,
    WITH_CHOICE,
    WITH_IDS,
    calling_turns,
    fault,
    output_fault,
    refuse_if,
    schema_parts,
    with_calls,
)
from protoprobe.reference.service import Serve

FUZZER = "fuzz.generated_requests"


@output_fault(FUZZER, WITH_IDS)
def streamed_key_escaped_twice(request: Request, reply: Reply) -> Reply:
    """In a stream, an argument's name is escaped twice if it has a quote, a backslash or a line break."""

    def escaped(call: Call) -> Call:
        values = {json.dumps(key, ensure_ascii=False)[1:-1]: v for key, v in (call.arguments or {}).items()}
        return Call.from_value(call.id, call.name, values)

    return with_calls(reply, escaped) if request.stream else reply


@fault(FUZZER)
def nullable_enum_in_array_unenforced(request: Request, serve: Serve) -> Reply:
    """Within an array in an output schema, an enum that allows null is not enforced."""
    if not (request.output and request.output.schema):
        return serve(request)
    schema: JsonObject = json.loads(json.dumps(request.output.schema))
    for steps, part in list(subschemas(schema)):
        is_in_array = any(step == "items" and before != "properties" for before, step in pairwise(steps))
        if is_in_array and None in part.get("enum", []):
            del part["enum"]
    return serve(replace(request, output=replace(request.output, schema=schema)))


@fault(FUZZER)
def ref_after_parallel_calls_crashes(request: Request, serve: Serve) -> Reply:
    """A `$ref` is an internal error once the history holds parallel calls."""
    has_ref = any(isinstance(part.get("$ref"), str) for part in schema_parts(request))
    refuse_if(has_ref and any(len(turn.calls) > 1 for turn in calling_turns(request)), "unresolved name", 500)
    return serve(request)


@fault(FUZZER, CHAT)
def cut_inside_array_reported_as_finished(request: Request, serve: Serve) -> Reply:
    """A forced call that the token limit cuts inside an array is reported as finished."""
    reply = serve(request)
    is_inside = any(call.raw.count(":[") > call.raw.count("]") for call in reply.tool_calls)
    is_hidden = is_inside and request.forces_call and reply.finish is Finish.LENGTH
    return replace(reply, finish=Finish.CALLS) if is_hidden else reply


@fault(FUZZER, WITH_CHOICE)
def named_choice_matched_by_prefix(request: Request, serve: Serve) -> Reply:
    """A named choice takes the first tool whose name begins with the chosen one."""
    if isinstance(choice := request.tool_choice, Tool):
        first = next((tool for tool in request.tools if tool.name.startswith(choice.name)), choice)
        request = replace(request, tool_choice=first)
    return serve(request)
