"""Faults in the bytes of an Ollama response."""

from functools import partial

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.jsontext import JsonObject, dumps
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.loose import as_objects
from protoprobe.dialects.ollama.reply import NAME
from protoprobe.dialects.ollama.serve import STREAM_CONTENT_TYPE

fault = partial(behaviour, Kind.FAULT, Stage.WIRE, dialects=[NAME])
error_fault = partial(behaviour, Kind.FAULT, Stage.WIRE_ERROR, dialects=[NAME])


def messages_in(draft: Draft) -> list[JsonObject]:
    return [line["message"] for line in as_objects(draft.events) if "message" in line]


def calls_in(draft: Draft) -> list[JsonObject]:
    return [call for message in messages_in(draft) for call in as_objects(message.get("tool_calls"))]


@error_fault("ollama_error_has_an_envelope")
def error_body_nonstandard(request: Request, draft: Draft) -> None:
    """An error's body does not have the dialect's shape."""
    draft.events = [{"detail": draft.events[0].get("error")}]


@error_fault("failure_has_an_error_status")
def request_error_inside_200_stream(request: Request, draft: Draft) -> None:
    """A refused request to stream gets a 200, with the error as its first event."""
    if request.stream:
        draft.status, draft.streamed, draft.content_type = 200, True, STREAM_CONTENT_TYPE


@fault("finish_is_given")
def stream_aborts_without_terminal_event(request: Request, draft: Draft) -> None:
    """A stream just stops, with no error and no terminal event."""
    if len(draft.events) > 1:
        draft.events.pop()


@fault("ollama_reply_has_a_message")
def ollama_last_line_without_message(request: Request, draft: Draft) -> None:
    """The last line of a stream has the counts and no `message`."""
    if len(draft.events) > 1:
        draft.events[-1].pop("message", None)


@fault("ollama_role_is_assistant")
def ollama_role_missing(request: Request, draft: Draft) -> None:
    """Messages have no role."""
    for message in messages_in(draft):
        message.pop("role", None)


@fault("ollama_message_is_well_typed")
def ollama_call_not_in_a_list(request: Request, draft: Draft) -> None:
    """A lone call stands in `tool_calls` by itself, with no list round it."""
    for message in messages_in(draft):
        if len(as_objects(message.get("tool_calls"))) == 1:
            message["tool_calls"] = message["tool_calls"][0]


@fault("arguments_are_an_object")
def ollama_arguments_as_a_string(request: Request, draft: Draft) -> None:
    """Arguments are JSON text, as in Chat Completions, and not an object."""
    for call in calls_in(draft):
        call["function"]["arguments"] = dumps(call["function"]["arguments"])


@fault("ollama_envelope_is_complete")
def ollama_time_as_a_number(request: Request, draft: Draft) -> None:
    """The time is in `created` as a number, as in Chat Completions, and there is no `created_at`."""
    for line in as_objects(draft.events):
        if line.pop("created_at", None):
            line["created"] = 1_800_000_000


@fault("ollama_done_reason_is_standard")
def ollama_foreign_done_reason(request: Request, draft: Draft) -> None:
    """A reply with calls ends in `tool_calls`, as in Chat Completions."""
    if calls_in(draft) and draft.events[-1].get("done_reason") == "stop":
        draft.events[-1]["done_reason"] = "tool_calls"


@fault("ollama_finished_reply_is_done")
def ollama_never_done(request: Request, draft: Draft) -> None:
    """The last line gives a reason, but still says `done: false`."""
    draft.events[-1]["done"] = False


@fault("ollama_output_ends_when_done")
def ollama_calls_after_done(request: Request, draft: Draft) -> None:
    """Calls are flushed after the line that says `done: true`."""
    draft.events.sort(key=lambda line: "tool_calls" in line.get("message", {}))


@fault("ollama_stream_has_no_blank_lines")
def ollama_blank_lines(request: Request, draft: Draft) -> None:
    """A blank line follows each line of a stream, as if it were a server-sent event."""
    if draft.streamed:
        draft.events = [each for line in draft.events for each in (line, "")]
