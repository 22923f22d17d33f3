"""Faults in the envelope, the finish reason and the usage of a Chat response."""

from protoprobe.core.behaviour import Kind, Refusal, Stage, behaviour
from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.framing import DONE
from protoprobe.dialects.openai_chat.drafts import (
    call_deltas,
    choices,
    chunk_with,
    chunks,
    deltas,
    fault,
    finish_position,
    messages,
)
from protoprobe.dialects.openai_chat.reply import NAME


@fault("chat_envelope_is_complete")
def envelope_fields_wrong(_: Request, draft: Draft) -> None:
    """The id is empty."""
    for chunk in chunks(draft):
        chunk["id"] = ""


@fault("chat_reply_has_a_message")
def message_named_delta(_: Request, draft: Draft) -> None:
    """An unstreamed choice has `delta` in place of `message`."""
    for choice in [] if draft.streamed else choices(draft):
        choice["delta"] = choice.pop("message")


@fault("chat_chunk_object_is_right")
def stream_object_wrong(_: Request, draft: Draft) -> None:
    """Chunks call themselves whole completions."""
    for chunk in chunks(draft):
        chunk["object"] = "chat.completion"


@fault("chat_choice_index_is_right")
def choice_index_wrong(_: Request, draft: Draft) -> None:
    """The choice index counts up with each chunk."""
    for number, choice in enumerate(choices(draft), 1):
        choice["index"] = number


@fault("chat_content_pieces_are_text")
def content_as_array(_: Request, draft: Draft) -> None:
    """Content is a list of parts."""
    for message in messages(draft):
        if message.get("content"):
            message["content"] = [{"type": "text", "text": message["content"]}]


@fault("chat_role_is_assistant")
def stream_role_missing(_: Request, draft: Draft) -> None:
    """No delta gives the role."""
    for delta in deltas(draft):
        delta.pop("role", None)


@fault("chat_role_is_sent_once")
def stream_role_repeated(_: Request, draft: Draft) -> None:
    """Every delta gives the role."""
    for delta in deltas(draft):
        delta["role"] = "assistant"


@fault("chat_unset_fields_are_null")
def stream_role_empty_string(_: Request, draft: Draft) -> None:
    """Later deltas have an empty role."""
    for delta in deltas(draft):
        delta.setdefault("role", "")


@fault("chat_choice_has_a_delta")
def stream_choice_without_delta(_: Request, draft: Draft) -> None:
    """The last choice has no delta."""
    choices(draft)[-1].pop("delta", None)


@fault("chat_chunk_has_choices")
def stream_choices_null(_: Request, draft: Draft) -> None:
    """The usage chunk has null choices."""
    for chunk in chunks(draft):
        chunk["choices"] = chunk["choices"] or None


@fault("chat_chunk_id_is_stable")
def stream_completion_id_varies(_: Request, draft: Draft) -> None:
    """Each chunk has its own id."""
    for number, chunk in enumerate(chunks(draft)):
        chunk["id"] += str(number)


@fault("chat_stream_ends_with_done")
def done_sentinel_missing(_: Request, draft: Draft) -> None:
    """The stream has no `[DONE]`."""
    draft.events = chunks(draft)


@fault("chat_done_comes_last")
def done_sentinel_early(_: Request, draft: Draft) -> None:
    """`[DONE]` comes before the finish reason."""
    if draft.streamed:
        draft.events.insert(finish_position(draft), DONE)


@fault("finish_is_given")
def stream_aborts_without_terminal_event(_: Request, draft: Draft) -> None:
    """The stream just stops."""
    if draft.streamed:
        del draft.events[finish_position(draft) :]


@fault("chat_finish_reason_is_standard")
def finish_reason_nonstandard(_: Request, draft: Draft) -> None:
    """A plain stop is called `eos_token`."""
    for choice in choices(draft):
        if choice["finish_reason"] == "stop":
            choice["finish_reason"] = "eos_token"


@fault("chat_unset_fields_are_null")
def finish_reason_empty_string(_: Request, draft: Draft) -> None:
    """Until the end, the finish reason is an empty string."""
    for choice in choices(draft):
        choice["finish_reason"] = choice["finish_reason"] or ""


@fault("chat_output_ends_at_the_finish")
def finish_reason_premature(_: Request, draft: Draft) -> None:
    """Every chunk has the finish reason."""
    for choice in choices(draft):
        choice["finish_reason"] = choices(draft)[-1]["finish_reason"]


@fault("chat_finish_reason_is_stable")
def finish_reason_sent_twice(_: Request, draft: Draft) -> None:
    """A plain stop follows the finish reason for calls."""
    if call_deltas(draft):
        draft.events.insert(finish_position(draft) + 1, chunk_with(draft, {}, "stop"))


@fault("chat_usage_comes_once_and_last")
def usage_on_every_chunk(_: Request, draft: Draft) -> None:
    """Every chunk has usage."""
    for chunk in chunks(draft):
        chunk["usage"] = chunks(draft)[-1].get("usage")


@fault("chat_usage_comes_once_and_last")
def usage_misplaced(_: Request, draft: Draft) -> None:
    """Usage is inside the last choice."""
    if draft.streamed:
        choices(draft)[-1]["usage"] = chunks(draft)[-1].pop("usage", None)


@fault("chat_usage_chunk_is_asked_for")
def usage_chunk_unrequested(request: Request, draft: Draft) -> None:
    """A usage chunk comes although none was asked for."""
    if draft.streamed and not request.stream_usage:
        usage = {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10}
        draft.events.insert(-1, chunks(draft)[0] | {"choices": [], "usage": usage})


@fault("openai_error_has_an_envelope", Stage.WIRE_ERROR)
def error_body_nonstandard(_: Request, draft: Draft) -> None:
    """An error's fields are at the top level."""
    draft.events = [draft.events[0]["error"]]


@fault("failure_has_an_error_status", Stage.WIRE_ERROR)
def error_inside_200_body(request: Request, draft: Draft) -> None:
    """An error comes with status 200."""
    if not request.stream:
        draft.status = 200


@fault("failure_has_an_error_status", Stage.WIRE_ERROR)
def request_error_inside_200_stream(request: Request, draft: Draft) -> None:
    """A bad request opens a stream whose only event is the error."""
    if request.stream:
        draft.status, draft.streamed, draft.content_type = 200, True, "text/event-stream"


@fault("valid_request_is_accepted")
def history_empty_assistant_fields_rejected(_: Request, draft: Draft) -> None:
    """A text reply has `tool_calls: null`, which is refused when it is sent back."""
    for choice in [] if draft.streamed else choices(draft):
        choice["message"].setdefault("tool_calls", None)


@fault("valid_request_is_accepted", Stage.WIRE_REQUEST)
def history_empty_assistant_fields_rejected__refusal(body: JsonObject) -> None:
    if any(not message.get("tool_calls", True) for message in body["messages"]):
        raise Refusal("tool_calls must be a list with at least one item")


@behaviour(Kind.LIMIT, Stage.WIRE_REQUEST, "truncation.standard_limit_field", [NAME])
def max_completion_tokens_not_honoured(body: JsonObject) -> None:
    """Only the older `max_tokens` is accepted."""
    if "max_completion_tokens" in body:
        raise Refusal("extra inputs are not permitted: max_completion_tokens", 422)
