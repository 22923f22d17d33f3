"""What Responses servers may send, and only looks wrong.

That an item's id is not its `call_id` needs no style: the reference provider always writes them so.
"""

from functools import partial

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.request import Request
from protoprobe.dialects import framing
from protoprobe.dialects.base import Draft
from protoprobe.dialects.openai_responses.assembly import ADDED, ARGUMENTS_DELTA, ARGUMENTS_DONE, DONE
from protoprobe.dialects.openai_responses.faults import every_copy, finals_of, item_events
from protoprobe.dialects.openai_responses.reply import NAME
from protoprobe.dialects.openai_responses.serve import new_id
from protoprobe.dialects.typed_events import drop, events_of

style = partial(behaviour, Kind.STYLE, Stage.WIRE, dialects=[NAME])


@style()
def responses_call_without_item_id(_: Request, draft: Draft) -> None:
    """A call has its `call_id` and no item id."""
    for call in every_copy(draft, "function_call"):
        del call["id"]


@style()
def responses_encrypted_content_varies(_: Request, draft: Draft) -> None:
    """A reasoning item is announced with other encrypted content than it ends with."""
    for event in item_events(draft, ADDED, "reasoning"):
        event["item"]["encrypted_content"] = new_id("partial")


@style()
def responses_incomplete_holds_only_reasoning(request: Request, draft: Draft) -> None:
    """An unstreamed response whose limit fell just after its reasoning holds that item alone."""
    for response in finals_of(draft) if request.thinking and not draft.streamed else ():
        if response["status"] == "incomplete":
            response["output"] = response["output"][:1]


@style()
def responses_arguments_done_without_name(_: Request, draft: Draft) -> None:
    """`response.function_call_arguments.done` has no `name`, as at OpenAI."""
    for event in events_of(draft, ARGUMENTS_DONE):
        del event["name"]


@style()
def responses_arguments_without_deltas(_: Request, draft: Draft) -> None:
    """A call's arguments come whole in its done events."""
    drop(draft, events_of(draft, ARGUMENTS_DELTA))


@style()
def responses_items_done_out_of_order(_: Request, draft: Draft) -> None:
    """All the items are completed at the end, the last one first."""
    if done := events_of(draft, DONE):
        drop(draft, done)
        draft.events[-1:-1] = reversed(done)
        for number, event in enumerate(draft.events):
            event["sequence_number"] = number


@style()
def responses_keep_alives(_: Request, draft: Draft) -> None:
    """A keep-alive event comes after `response.created`."""
    if draft.streamed:
        draft.events.insert(1, {"type": "keepalive"})


@style()
def responses_done_marker(_: Request, draft: Draft) -> None:
    """`[DONE]` follows the terminal event."""
    if draft.streamed:
        draft.events.append(framing.DONE)
