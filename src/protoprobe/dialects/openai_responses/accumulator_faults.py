"""Faults in a Responses stream that each take their own path through the SDK's stream helper."""

from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.openai_responses.assembly import ARGUMENTS_DELTA, DONE
from protoprobe.dialects.openai_responses.faults import fault, final_items, item_events
from protoprobe.dialects.openai_responses.serve import new_id
from protoprobe.dialects.typed_events import drop, events_of

_ERROR = {"code": "server_error", "message": "the upstream went away"}


def _end_with(draft: Draft, event: JsonObject) -> None:
    """In place of the terminal event."""
    if draft.streamed:
        draft.events[-1] = event | {"sequence_number": len(draft.events)}


@fault("responses_item_id_is_stable")
def responses_call_id_unstable(_: Request, draft: Draft) -> None:
    """A call is completed under another `call_id` than it was announced with."""
    done = item_events(draft, DONE, "function_call")
    for event, final in zip(done, final_items(draft, "function_call"), strict=False):
        event["item"]["call_id"] = final["call_id"] = new_id("call")


@fault("responses_final_output_is_not_null")
def responses_completed_output_null(_: Request, draft: Draft) -> None:
    """The items stream correctly, and then the terminal event has null for its output."""
    for event in events_of(draft, "response.completed"):
        event["response"]["output"] = None


@fault("responses_arguments_agree")
def responses_first_arguments_delta_lost(_: Request, draft: Draft) -> None:
    """The first piece of a call's arguments is not sent as a delta."""
    drop(draft, events_of(draft, ARGUMENTS_DELTA)[:1])


@fault("responses_sequence_numbers_rise")
def responses_sequence_number_missing(_: Request, draft: Draft) -> None:
    """Events have no `sequence_number`."""
    for event in draft.events if draft.streamed else ():
        del event["sequence_number"]


@fault("stream_runs_to_its_end")
def responses_flat_error_in_mid_stream(_: Request, draft: Draft) -> None:
    """A stream ends in an `error` event with its fields at the top level, as the specification has it."""
    _end_with(draft, {"type": "error", **_ERROR})


@fault("stream_runs_to_its_end")
def responses_nested_error_in_mid_stream(_: Request, draft: Draft) -> None:
    """A stream ends in an `error` event that holds an error object."""
    _end_with(draft, {"type": "error", "error": _ERROR})


@fault("stream_runs_to_its_end")
def responses_fails_in_mid_stream(_: Request, draft: Draft) -> None:
    """A stream ends in `response.failed`."""
    for event in events_of(draft, "response.completed"):
        failed = event["response"] | {"status": "failed", "error": _ERROR}
        _end_with(draft, {"type": "response.failed", "response": failed})
