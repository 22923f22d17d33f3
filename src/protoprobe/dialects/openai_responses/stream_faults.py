"""Faults in the grammar of a Responses stream."""

from typing import TYPE_CHECKING

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.request import Request
from protoprobe.dialects import framing
from protoprobe.dialects.base import Draft
from protoprobe.dialects.openai_responses.assembly import (
    ADDED,
    ARGUMENTS_DELTA,
    ARGUMENTS_DONE,
    DONE,
    PART_ADDED,
    TEXT_DELTA,
)
from protoprobe.dialects.openai_responses.faults import fault, final_items, finals_of, item_events
from protoprobe.dialects.openai_responses.reply import NAME, TERMINALS
from protoprobe.dialects.openai_responses.serve import new_id
from protoprobe.dialects.typed_events import drop, events_of, without_names

if TYPE_CHECKING:
    from protoprobe.reference.service import Response


@behaviour(Kind.FAULT, Stage.BYTES, "responses_event_is_named", [NAME])
def responses_event_names_missing(_: Request, response: "Response") -> None:
    """Events have `data:` lines alone."""
    response.chunks = without_names(response.chunks)


@fault("responses_stream_opens_with_created")
def responses_keep_alive_before_created(_: Request, draft: Draft) -> None:
    """A keep-alive event comes before `response.created`."""
    if draft.streamed:
        draft.events.insert(0, {"type": "keepalive"})


@fault("responses_sequence_numbers_rise")
def responses_sequence_number_broken(_: Request, draft: Draft) -> None:
    """Deltas fall back to the sequence number 0."""
    for event in events_of(draft, TEXT_DELTA, ARGUMENTS_DELTA):
        event["sequence_number"] = 0


@fault("responses_item_is_announced")
def responses_item_not_announced(_: Request, draft: Draft) -> None:
    """The last item has no `response.output_item.added`."""
    drop(draft, events_of(draft, ADDED)[-1:])


@fault("responses_event_has_its_index")
def responses_output_index_missing(_: Request, draft: Draft) -> None:
    """Deltas have no `output_index`."""
    for event in events_of(draft, TEXT_DELTA, ARGUMENTS_DELTA):
        del event["output_index"]


@fault("responses_items_have_their_own_index")
def responses_output_index_reused(_: Request, draft: Draft) -> None:
    """Every item has the `output_index` 0."""
    for event in draft.events:
        if "output_index" in event:
            event["output_index"] = 0


@fault("responses_part_is_announced")
def responses_content_part_not_opened(_: Request, draft: Draft) -> None:
    """Text deltas follow the item's announcement with no `response.content_part.added`."""
    drop(draft, events_of(draft, PART_ADDED, "response.content_part.done"))


@fault("responses_event_fits_its_item")
def responses_text_delta_on_a_call(_: Request, draft: Draft) -> None:
    """The line break that the model writes after a call goes to the call's item as text."""
    for event in events_of(draft, ARGUMENTS_DONE):
        event |= {"type": TEXT_DELTA, "content_index": 0, "delta": "\n"}


@fault("responses_item_opens_with_blanks")
def responses_call_opens_without_arguments(_: Request, draft: Draft) -> None:
    """A call is announced with no `arguments`, as a serialiser that omits empty strings writes it."""
    for event in item_events(draft, ADDED, "function_call"):
        del event["item"]["arguments"]


@fault("responses_call_opens_with_its_name")
def responses_call_name_late(_: Request, draft: Draft) -> None:
    """A call is announced with an empty name."""
    for event in item_events(draft, ADDED, "function_call"):
        event["item"]["name"] = ""


@fault("responses_delta_is_a_string")
def responses_delta_null(_: Request, draft: Draft) -> None:
    """The upstream's closing chunk becomes an arguments delta of null."""
    for event in events_of(draft, ARGUMENTS_DONE):
        event |= {"type": ARGUMENTS_DELTA, "delta": None}


@fault("responses_event_names_its_item")
def responses_event_item_id_missing(_: Request, draft: Draft) -> None:
    """Argument events have no `item_id`."""
    for event in events_of(draft, ARGUMENTS_DELTA, ARGUMENTS_DONE):
        del event["item_id"]


@fault("responses_item_id_is_stable")
def responses_item_id_unstable(_: Request, draft: Draft) -> None:
    """An item has a different id on each event."""
    for event in draft.events:
        if "item_id" in event:
            event["item_id"] = new_id("item")
    for event in events_of(draft, DONE):
        event["item"]["id"] = new_id("item")


@fault("responses_item_is_done")
def responses_item_never_done(_: Request, draft: Draft) -> None:
    """A call has no `response.output_item.done`."""
    drop(draft, item_events(draft, DONE, "function_call"))


@fault("responses_final_output_is_complete")
def responses_completed_output_empty(_: Request, draft: Draft) -> None:
    """The items stream correctly, and then the terminal event has no output."""
    for event in events_of(draft, "response.completed"):
        event["response"]["output"] = []


@fault("responses_final_ids_match_the_stream")
def responses_final_ids_differ_from_stream(_: Request, draft: Draft) -> None:
    """The calls in the terminal event have freshly made ids."""
    for call in final_items(draft, "function_call") if draft.streamed else ():
        call |= {"id": new_id("fc"), "call_id": new_id("call")}


@fault("responses_final_ids_match_the_stream")
def responses_final_response_id_differs(_: Request, draft: Draft) -> None:
    """The response in the terminal event has a freshly made id."""
    for response in finals_of(draft):
        response["id"] = new_id("resp")


@fault("responses_final_item_ids_match")
def responses_final_message_id_differs(_: Request, draft: Draft) -> None:
    """The messages in the terminal event have freshly made ids."""
    for message in final_items(draft, "message"):
        message["id"] = new_id("msg")


@fault("responses_arguments_agree")
def responses_done_arguments_differ(_: Request, draft: Draft) -> None:
    """The deltas are right, but the done event has only the last of them."""
    last = {event["item_id"]: event["delta"] for event in events_of(draft, ARGUMENTS_DELTA)}
    for event in events_of(draft, ARGUMENTS_DONE):
        event["arguments"] = last.get(event["item_id"], "")


@fault("responses_text_agrees")
def responses_first_text_delta_lost(_: Request, draft: Draft) -> None:
    """The piece of text that opens a message is not sent as a delta."""
    drop(draft, events_of(draft, TEXT_DELTA)[:1])


@fault("responses_terminal_event_fits_the_status")
def responses_incomplete_sent_as_completed(_: Request, draft: Draft) -> None:
    """An incomplete response says so in its status, but comes in `response.completed`."""
    for event in events_of(draft, "response.incomplete"):
        event["type"] = "response.completed"


@fault("responses_terminal_event_comes_last")
def responses_done_marker_early(_: Request, draft: Draft) -> None:
    """The upstream's `[DONE]` is passed on before the terminal event."""
    if draft.streamed:
        draft.events.insert(-1, framing.DONE)


@fault("finish_is_given")
def stream_aborts_without_terminal_event(_: Request, draft: Draft) -> None:
    """The stream just stops, with no error and no terminal event."""
    drop(draft, events_of(draft, DONE)[-1:] + events_of(draft, *TERMINALS))
