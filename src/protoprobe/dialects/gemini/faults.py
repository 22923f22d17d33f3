"""Faults in the bytes of a Gemini response."""

from functools import partial

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.jsontext import JsonObject, dumps
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.framing import DONE
from protoprobe.dialects.gemini.reply import NAME, parts_of
from protoprobe.dialects.loose import as_object, as_objects

fault = partial(behaviour, Kind.FAULT, Stage.WIRE, dialects=[NAME])
error_fault = partial(behaviour, Kind.FAULT, Stage.WIRE_ERROR, dialects=[NAME])


def chunks_in(draft: Draft) -> list[JsonObject]:
    return [chunk for event in draft.events for chunk in as_objects(event) or as_objects([event])]


def candidates_in(draft: Draft) -> list[JsonObject]:
    return [candidate for chunk in chunks_in(draft) for candidate in as_objects(chunk.get("candidates"))]


def parts_in(draft: Draft) -> list[JsonObject]:
    return [part for candidate in candidates_in(draft) for part in parts_of(candidate.get("content"))]


def calls_in(draft: Draft) -> list[JsonObject]:
    return [part["functionCall"] for part in parts_in(draft) if "functionCall" in part]


@error_fault("gemini_error_has_an_envelope")
def error_body_nonstandard(request: Request, draft: Draft) -> None:
    """An error's body does not have the dialect's shape."""
    draft.events = [{"error": draft.events[0]["error"]["message"]}]


@error_fault("failure_has_an_error_status")
def request_error_inside_200_stream(request: Request, draft: Draft) -> None:
    """A refused request to stream gets a 200, with the error as its first event."""
    if request.stream:
        draft.status, draft.streamed, draft.content_type = 200, True, "text/event-stream"


@fault("finish_is_given")
def stream_aborts_without_terminal_event(request: Request, draft: Draft) -> None:
    """A stream just stops, with no error and no terminal event."""
    if request.stream:
        candidates_in(draft)[-1].pop("finishReason", None)
        chunks_in(draft)[-1].pop("usageMetadata", None)


@fault("gemini_reply_is_well_typed")
def gemini_part_not_in_a_list(request: Request, draft: Draft) -> None:
    """A lone part stands in `parts` by itself, with no list round it."""
    for candidate in candidates_in(draft):
        if len(parts := parts_of(candidate["content"])) == 1:
            candidate["content"]["parts"] = parts[0]


@fault("arguments_are_an_object")
def gemini_arguments_as_a_string(request: Request, draft: Draft) -> None:
    """`args` is JSON text, as in Chat Completions, and not an object."""
    for call in calls_in(draft):
        call["args"] = dumps(call.get("args", {}))


@fault("gemini_keys_are_camel_case")
def gemini_snake_case_reply(request: Request, draft: Draft) -> None:
    """The finish reason is under `finish_reason`, as a Python object would be dumped."""
    for candidate in candidates_in(draft):
        if "finishReason" in candidate:
            candidate["finish_reason"] = candidate.pop("finishReason")


@fault("gemini_role_is_model")
def gemini_role_assistant(request: Request, draft: Draft) -> None:
    """The role is `assistant`, as in Chat Completions."""
    for candidate in candidates_in(draft):
        candidate["content"]["role"] = "assistant"


@fault("gemini_role_is_model")
def gemini_role_missing(request: Request, draft: Draft) -> None:
    """Content has no role."""
    for candidate in candidates_in(draft):
        candidate["content"].pop("role", None)


@fault("gemini_part_holds_one_thing")
def gemini_text_and_call_in_one_part(request: Request, draft: Draft) -> None:
    """A part that holds a call holds text too."""
    for part in parts_in(draft):
        if "functionCall" in part:
            part["text"] = "\n"


@fault("gemini_signature_is_base64")
def gemini_signature_not_base64(request: Request, draft: Draft) -> None:
    """Calls are signed with plain text."""
    for part in parts_in(draft):
        if "functionCall" in part:
            part["thoughtSignature"] = "gateway: no signature"


@fault("gemini_finish_reason_is_standard")
def gemini_foreign_finish_reason(request: Request, draft: Draft) -> None:
    """A reply with calls ends in `TOOL_CALLS`, which Gemini does not have."""
    for candidate in candidates_in(draft):
        if candidate.get("finishReason") == "STOP" and calls_in(draft):
            candidate["finishReason"] = "TOOL_CALLS"


@behaviour(Kind.FAULT, Stage.WIRE_REQUEST, "named_choice_calls_that_tool", [NAME])
def gemini_allowed_names_ignored(body: JsonObject) -> None:
    """`allowedFunctionNames` is ignored, whether it names one tool or several."""
    as_object(as_object(body.get("toolConfig")).get("functionCallingConfig")).pop(
        "allowedFunctionNames", None
    )


@fault("gemini_output_ends_at_the_finish")
def gemini_finish_on_every_chunk(request: Request, draft: Draft) -> None:
    """Every chunk of a stream says `STOP`."""
    for candidate in candidates_in(draft)[:-1]:
        candidate["finishReason"] = "STOP"


@fault("gemini_stream_is_framed_as_asked")
def gemini_alt_sse_ignored(request: Request, draft: Draft) -> None:
    """A stream is one JSON array, even with `alt=sse`."""
    if draft.streamed:
        draft.events, draft.streamed, draft.content_type = [draft.events], False, "application/json"


@fault("gemini_stream_has_no_done_marker")
def gemini_done_marker(request: Request, draft: Draft) -> None:
    """A stream ends with `data: [DONE]`, as in Chat Completions."""
    if draft.streamed:
        draft.events.append(DONE)


@fault("gemini_stream_has_only_data_lines")
def gemini_keep_alive_comment(request: Request, draft: Draft) -> None:
    """A stream opens with a comment line, which Google's SDK cannot read."""
    if draft.streamed:
        draft.events.insert(0, b": keep-alive\n\n")
