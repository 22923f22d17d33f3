"""Damage to a call's arguments."""

import json
import unicodedata
from dataclasses import replace

from protoprobe.core.jsontext import dumps, is_json, loads
from protoprobe.core.reply import Reply
from protoprobe.core.request import Call, Request
from protoprobe.reference.behaviours.kit import (
    CRASH,
    OPENAI,
    WITH_CHOICE,
    fault,
    output_fault,
    refuse_if,
    results,
    schema_parts,
    with_calls,
    with_raw,
    with_values,
)
from protoprobe.reference.service import Serve


@output_fault("arguments_are_json", OPENAI)
def arguments_empty_string(_: Request, reply: Reply) -> Reply:
    """No arguments are sent as an empty string."""
    return with_raw(reply, lambda raw: "" if raw == "{}" else raw)


@output_fault("arguments_are_json")
def arguments_invalid_json(_: Request, reply: Reply) -> Reply:
    """Line breaks in a value are not escaped."""
    return with_raw(reply, lambda raw: raw.replace("\\n", "\n"))


@output_fault("arguments_are_an_object")
def arguments_double_encoded(_: Request, reply: Reply) -> Reply:
    """The arguments are serialised twice."""
    return with_raw(reply, dumps)


@output_fault("arguments.whitespace")
def arguments_whitespace_stripped(_: Request, reply: Reply) -> Reply:
    """String values are stripped."""
    return with_values(reply, str, str.strip)


@output_fault("arguments_are_not_stringified")
def arguments_scalars_stringified(_: Request, reply: Reply) -> Reply:
    """Numbers, booleans and lists arrive as strings."""
    return with_values(reply, (int, float, list), dumps)


@output_fault("arguments.null")
def arguments_null_stringified(_: Request, reply: Reply) -> Reply:
    """Null arrives as the word."""
    return with_values(reply, type(None), dumps)


@output_fault("schemas.pydantic_model", WITH_CHOICE)
def arguments_ref_object_stringified(request: Request, reply: Reply) -> Reply:
    """An object behind a `$ref` arrives as a string."""
    return with_values(reply, dict, dumps) if any("$ref" in part for part in schema_parts(request)) else reply


@output_fault("arguments.strings_that_look_like_other_types")
def arguments_string_coerced_to_number(_: Request, reply: Reply) -> Reply:
    """A string that reads as JSON is decoded."""
    return with_values(reply, str, lambda text: loads(text) if is_json(text) else text)


@output_fault("arguments.markup_like_text")
def arguments_cut_at_delimiter(_: Request, reply: Reply) -> Reply:
    """A value ends where it mentions a closing tag."""
    return with_values(reply, str, lambda text: text.partition("</parameter>")[0])


@output_fault("arguments.chinese")
def arguments_unicode_over_escaped(request: Request, reply: Reply) -> Reply:
    """In a stream, characters beyond ASCII are escaped twice."""
    return (
        with_values(reply, str, lambda text: text if text.isascii() else json.dumps(text)[1:-1])
        if request.stream
        else reply
    )


@output_fault("arguments.big_integer")
def arguments_integers_rounded(_: Request, reply: Reply) -> Reply:
    """Integers pass through a double."""
    return with_values(reply, int, lambda number: number if abs(number) < 2**53 else int(float(number)))


@output_fault("framing.same_arguments_streamed_or_not")
def stream_arguments_lost_on_multi_token_step(request: Request, reply: Reply) -> Reply:
    """In a stream, long arguments come out empty."""
    return with_raw(reply, lambda raw: "{}" if len(raw) > 24 else raw) if request.stream else reply


@fault("strict_arguments_fit_the_schema", WITH_CHOICE)
def strict_tool_schema_unenforced(request: Request, serve: Serve) -> Reply:
    """`strict` is lost on the way."""
    return serve(replace(request, tools=[replace(tool, strict=False) for tool in request.tools]))


@fault(CRASH)
def bad_generation_returned_as_500(request: Request, serve: Serve) -> Reply:
    """A call with long arguments is an internal error."""
    reply = serve(request)
    refuse_if(any(len(call.raw) > 300 for call in reply.tool_calls), "failed to parse the output", 500)
    return reply


@output_fault("arguments.unicode_is_not_normalised")
def arguments_unicode_normalised(_: Request, reply: Reply) -> Reply:
    """Accents are composed."""
    return with_values(reply, str, lambda text: unicodedata.normalize("NFC", text))


@output_fault("arguments.scalar_types")
def arguments_fractions_rounded(_: Request, reply: Reply) -> Reply:
    """Fractions keep six places."""
    return with_values(reply, float, lambda number: round(number, 6))


@output_fault("arguments.empty_containers")
def arguments_empty_containers_nulled(_: Request, reply: Reply) -> Reply:
    """An empty list or object arrives as null."""
    return with_values(reply, (list, dict), lambda value: value or None)


@output_fault("arguments.value_of_over_a_kilobyte")
def arguments_cut_to_a_buffer(_: Request, reply: Reply) -> Reply:
    """A value keeps its first 1,024 characters."""
    return with_values(reply, str, lambda text: text[:1024])


@output_fault("arguments.keys")
def arguments_keys_lowercased(_: Request, reply: Reply) -> Reply:
    """Keys lose their capitals."""

    def lowered(call: Call) -> Call:
        values = {key.lower(): value for key, value in (call.arguments or {}).items()}
        return Call.from_value(call.id, call.name, values)

    return with_calls(reply, lowered)


@output_fault("history.arguments_after_a_round_trip", WITH_CHOICE)
def arguments_stripped_in_later_rounds(request: Request, reply: Reply) -> Reply:
    """After a result, string values are stripped."""
    return with_values(reply, str, str.strip) if results(request) else reply


@output_fault("parallel.each_call_keeps_its_own_arguments", WITH_CHOICE)
def parallel_arguments_shared(_: Request, reply: Reply) -> Reply:
    """Every call has the arguments of the first."""
    return with_raw(reply, lambda _: reply.tool_calls[0].raw)


@output_fault("structured.values_arrive_unchanged")
def structured_values_stripped(request: Request, reply: Reply) -> Reply:
    """Strings in JSON output are stripped."""
    document = loads(reply.text) if request.output and is_json(reply.text) else None
    if not isinstance(document, dict):
        return reply
    return replace(
        reply, text=dumps({key: v.strip() if isinstance(v, str) else v for key, v in document.items()})
    )
