"""Faults in the envelope of a Messages response, and in what the server accepts."""

from functools import partial

from protoprobe.core.behaviour import Kind, Refusal, Stage, behaviour
from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Request
from protoprobe.dialects.anthropic.reply import NAME
from protoprobe.dialects.base import Draft
from protoprobe.dialects.loose import as_objects
from protoprobe.dialects.typed_events import drop, events_of, put_error_in_a_stream

fault = partial(behaviour, Kind.FAULT, Stage.WIRE, dialects=[NAME])


def messages_of(draft: Draft) -> list[JsonObject]:
    return (
        [event["message"] for event in events_of(draft, "message_start")] if draft.streamed else draft.events
    )


def endings_of(draft: Draft) -> list[JsonObject]:
    """What holds the stop reason."""
    return [event["delta"] for event in events_of(draft, "message_delta")] if draft.streamed else draft.events


def blocks_of(draft: Draft, kind: str) -> list[JsonObject]:
    """The blocks of one type: whole, or in a stream as they open."""
    opened = [event["content_block"] for event in events_of(draft, "content_block_start")]
    return [b for b in (opened if draft.streamed else draft.events[0]["content"]) if b.get("type") == kind]


def deltas_of(draft: Draft, kind: str) -> list[JsonObject]:
    return [event for event in events_of(draft, "content_block_delta") if event["delta"]["type"] == kind]


def _rename_stop_reason(draft: Draft, old: str, new: str) -> None:
    for ending in endings_of(draft):
        if ending["stop_reason"] == old:
            ending["stop_reason"] = new


@fault("finish_reports_the_calls")
def anthropic_end_turn_with_tool_use(_: Request, draft: Draft) -> None:
    """A reply with calls has the stop reason `end_turn`."""
    _rename_stop_reason(draft, "tool_use", "end_turn")


@fault("anthropic_forced_call_is_reported")
def anthropic_end_turn_with_forced_call(request: Request, draft: Draft) -> None:
    """A forced call ends with `end_turn`, after the habit of Chat Completions."""
    if request.forces_call:
        _rename_stop_reason(draft, "tool_use", "end_turn")


@fault("anthropic_stop_reason_is_standard")
def anthropic_stop_reason_untranslated(_: Request, draft: Draft) -> None:
    """A gateway passes on the finish reasons of Chat Completions."""
    _rename_stop_reason(draft, "tool_use", "tool_calls")
    _rename_stop_reason(draft, "end_turn", "stop")


@fault("anthropic_stop_sequence_is_given")
def anthropic_stop_sequence_key_missing(_: Request, draft: Draft) -> None:
    """There is no `stop_sequence` beside the stop reason."""
    for ending in endings_of(draft):
        ending.pop("stop_sequence", None)


@fault("anthropic_content_is_a_list")
def anthropic_opening_content_null(_: Request, draft: Draft) -> None:
    """`message_start` has null where its empty content should be."""
    for event in events_of(draft, "message_start"):
        event["message"]["content"] = None


@fault("anthropic_envelope_is_complete")
def anthropic_envelope_incomplete(_: Request, draft: Draft) -> None:
    """The message has no `type`."""
    for message in messages_of(draft):
        message.pop("type", None)


@fault("anthropic_usage_is_given")
def anthropic_opening_usage_missing(_: Request, draft: Draft) -> None:
    """`message_start` has no usage, since the upstream gives its counts only at the end."""
    for event in events_of(draft, "message_start"):
        event["message"].pop("usage", None)


@fault("anthropic_usage_has_both_counts")
def anthropic_output_tokens_missing(_: Request, draft: Draft) -> None:
    """The usage counts the input alone."""
    for holder in (*messages_of(draft), *events_of(draft, "message_delta")):
        (holder.get("usage") or {}).pop("output_tokens", None)


@fault("anthropic_block_is_well_formed")
def anthropic_text_start_lacks_text(_: Request, draft: Draft) -> None:
    """A streamed text block opens with no `text`, as a serialiser that omits empty strings writes it."""
    for block in blocks_of(draft, "text") if draft.streamed else ():
        block.pop("text", None)


@fault("anthropic_call_has_an_input")
def anthropic_tool_start_lacks_input(_: Request, draft: Draft) -> None:
    """A streamed call opens with an id and a name, but no `input`."""
    for block in blocks_of(draft, "tool_use") if draft.streamed else ():
        block.pop("input", None)


@fault("anthropic_call_id_is_plain")
def anthropic_call_id_untranslated(_: Request, draft: Draft) -> None:
    """Call ids keep the dots and colons of the model's own format."""
    for block in blocks_of(draft, "tool_use"):
        block["id"] = f"functions.{block['id']}:0"


@fault("anthropic_thinking_is_signed")
def anthropic_thinking_signature_missing(_: Request, draft: Draft) -> None:
    """Thinking blocks have an empty signature."""
    for block in blocks_of(draft, "thinking"):
        block["signature"] = ""
    drop(draft, deltas_of(draft, "signature_delta"))


@behaviour(Kind.FAULT, Stage.WIRE_ERROR, "anthropic_error_has_an_envelope", [NAME])
def error_body_nonstandard(_: Request, draft: Draft) -> None:
    """An error's body has a bare string for its `error`."""
    draft.events = [{"error": draft.events[0]["error"]["message"]}]


@behaviour(Kind.FAULT, Stage.WIRE_ERROR, "failure_has_an_error_status", [NAME])
def request_error_inside_200_stream(request: Request, draft: Draft) -> None:
    """A streamed request that is refused gets a 200, with the error as its first event."""
    if request.stream:
        put_error_in_a_stream(draft)


@behaviour(Kind.LIMIT, Stage.WIRE_REQUEST, "framing.long_arguments_keep_flowing", [NAME])
def anthropic_newer_tool_field_rejected(body: JsonObject) -> None:
    """A tool that asks for eager input streaming is refused for having an unknown field."""
    if any("eager_input_streaming" in tool for tool in as_objects(body.get("tools"))):
        raise Refusal("tools: eager_input_streaming is an extra field, and those are not permitted")
