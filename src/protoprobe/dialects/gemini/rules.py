"""What a Gemini response must look like, and the grammar of its stream."""

import re
from functools import partial

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.request import Tool
from protoprobe.core.rule import Evidence, On, rule
from protoprobe.dialects.framing import text_of
from protoprobe.dialects.gemini.fields import camel_case, fields
from protoprobe.dialects.gemini.framing import is_array, split_bare_object
from protoprobe.dialects.gemini.reply import FINISHES, HOSTED_OUTPUT, NAME, Wire, parts_of, reason_of
from protoprobe.dialects.gemini.request_reader import ArrayStreamRequest, allowed_names, calling_config
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, shown

gemini_rule = partial(rule, dialects=[NAME])

_PART_KINDS = {
    "text",
    "functionCall",
    "functionResponse",
    "codeExecutionResult",
    "toolResponse",
    *HOSTED_OUTPUT,
}
_KEYS_THAT_CLIENTS_NEED = {"finishReason", "usageMetadata", "functionCall", "thoughtSignature"}
_BASE64 = re.compile(r"(?:[\w+/-]{4})*(?:[\w+/-]{2}(?:==)?|[\w+/-]{3}=?)?", re.ASCII)
_OTHER_LINE = re.compile(r"(?<![^\r\n])(?!data: )[^\r\n]+")


@gemini_rule("error", breaks="The SDK raises a validation error.")
def gemini_reply_is_well_typed(seen: Reading) -> Evidence | None:
    """`candidates` and `parts` are lists of objects, `content` is an object and `text` is a string."""
    wire: Wire = seen.wire
    contents = [(number, as_object(candidate.get("content"))) for number, candidate in wire.candidates]
    for holders, key in ((wire.documents, "candidates"), (contents, "parts")):
        for number, holder in holders:
            if holder.get(key) not in (None, as_objects(holder.get(key))):
                return Evidence(shown(holder, key), "a list of objects", number)
    for holders, key, kind in ((wire.candidates, "content", dict), (wire.parts, "text", str)):
        for number, holder in holders:
            if not isinstance(holder.get(key), kind | None):
                return Evidence(shown(holder, key), "an object" if kind is dict else "a string", number)
    return None


@gemini_rule(
    "error", breaks="Clients do not see the field: they lose the finish reason, the usage or the call."
)
def gemini_keys_are_camel_case(seen: Reading) -> Evidence | None:
    """A response spells its keys in camelCase; only requests may use snake_case."""
    wire: Wire = seen.wire
    for number, holder in (*wire.documents, *wire.candidates, *wire.parts):
        for key, value in holder.items():
            if value and camel_case(key) in _KEYS_THAT_CLIENTS_NEED and camel_case(key) not in holder:
                return Evidence(excerpt(key), excerpt(camel_case(key)), number)
    return None


@gemini_rule("error", breaks="The turn goes back under a role that is refused, or as the user's own words.")
def gemini_role_is_model(seen: Reading) -> Evidence | None:
    """Content that has parts gives the role `model`, at least once in a stream, and never another."""
    contents = [(n, each["content"]) for n, each in seen.wire.candidates if parts_of(each.get("content"))]
    for number, content in [(n, each) for n, each in contents if each.get("role")] or contents:
        if content.get("role") != "model":
            return Evidence(shown(content, "role"), 'role: "model"', number)
    return None


@gemini_rule(
    "warning", breaks="Clients that take a part for one thing miss the other, and Google refuses its echo."
)
def gemini_part_holds_one_thing(seen: Reading) -> Evidence | None:
    """A part holds text, or a call, or one other kind of data, and not several."""
    for number, part in seen.wire.parts:
        if len(kinds := sorted(_PART_KINDS & fields(part).keys())) > 1:
            return Evidence(f"a part with {' and '.join(kinds)}", "a part for each", number)
    return None


@gemini_rule("error", breaks="The SDK decodes the signature, and raises a validation error.")
def gemini_signature_is_base64(seen: Reading) -> Evidence | None:
    """A `thoughtSignature` is a string of base64."""
    for number, part in seen.wire.parts:
        signature = fields(part).get("thoughtSignature", "")
        if type(signature) is not str or not _BASE64.fullmatch(signature):
            return Evidence(f"thoughtSignature: {excerpt(signature)}", "base64", number)
    return None


@gemini_rule("warning", breaks="The SDK warns, and clients that branch on the reason take no branch.")
def gemini_finish_reason_is_standard(seen: Reading) -> Evidence | None:
    """`finishReason` is one of the values that the contract defines; after calls it is `STOP`."""
    for number, candidate in seen.wire.candidates:
        if (reason := reason_of(candidate)) and as_text(reason) not in FINISHES:
            return Evidence(
                f"finishReason: {excerpt(reason)}", "STOP, MAX_TOKENS or another defined value", number
            )
    return None


@gemini_rule("error", breaks="A tool runs that the application had ruled out.")
def gemini_call_is_allowed(seen: Reading) -> Evidence | None:
    """When `allowedFunctionNames` lists tools, no other tool is called."""
    calling = calling_config(seen.exchange.request_body)
    is_binding = as_text(calling.get("mode")).upper() in ("ANY", "VALIDATED") and allowed_names(calling)
    # One name under ANY is a named choice, which has its own rule.
    if is_binding and seen.reply.finished and not isinstance(seen.request.tool_choice, Tool):
        for call in seen.reply.tool_calls:
            if call.name not in allowed_names(calling):
                return Evidence(
                    f"a call to {excerpt(call.name)}", f"one of {excerpt(allowed_names(calling))}"
                )
    return None


@gemini_rule("warning", breaks="The SDK reads on, but clients that stop at the reason lose the rest.")
def gemini_output_ends_at_the_finish(seen: Reading) -> Evidence | None:
    """No text or call follows the chunk that gives the finish reason."""
    wire: Wire = seen.wire
    finished_at = next((number for number, candidate in wire.candidates if reason_of(candidate)), None)
    for number, part in wire.parts:
        if (
            finished_at is not None
            and number > finished_at
            and (part.get("text") or part.get("functionCall"))
        ):
            return Evidence(f"{excerpt(part)} after the finish reason", "no more output", number)
    return None


@gemini_rule("error", breaks="The client's reader does not fit the body: it crashes or finds nothing.")
def gemini_stream_is_framed_as_asked(seen: Reading) -> Evidence | None:
    """A stream is server-sent events with `alt=sse`, and one JSON array without it."""
    got, asked = is_array(seen.exchange), isinstance(seen.request, ArrayStreamRequest)
    if seen.body.streamed and seen.request.stream and got != asked:
        framing = {True: "a JSON array", False: "server-sent events"}
        return Evidence(framing[got], framing[asked])
    return None


@gemini_rule("error", breaks="The SDK parses the marker as JSON, and raises.")
def gemini_stream_has_no_done_marker(seen: Reading) -> Evidence | None:
    """A stream just ends, with no `data: [DONE]`."""
    return None if seen.body.done_at is None else Evidence("data: [DONE]", "no marker", seen.body.done_at)


@gemini_rule(
    "error",
    breaks="Other readers of server-sent events cope, but the SDK parses the line as JSON, and raises.",
)
def gemini_stream_has_only_data_lines(seen: Reading) -> Evidence | None:
    """Each line of a stream starts with `data: `, space included: there are no comments and no other fields."""
    if not seen.body.streamed or is_array(seen.exchange):
        return None
    other = _OTHER_LINE.search(split_bare_object(text_of(seen.exchange))[0])
    return (
        Evidence(f"the line {excerpt(other[0], 80)}", 'a line that starts with "data: "') if other else None
    )


@gemini_rule("warning", breaks="Clients show no cause for the error.", on=On.FAILURE)
def gemini_error_has_an_envelope(seen: Reading) -> Evidence | None:
    """An error's body is `{"error": {"code": …, "message": …}}`, with the code as a number."""
    errors = (as_object(document.get("error")) for _, document in seen.wire.documents)
    if any(as_text(error.get("message")) and as_int(error.get("code")) for error in errors):
        return None
    received = excerpt(seen.exchange.body.decode(errors="replace"))
    return Evidence(received, "an error object with a numeric code and a message")
