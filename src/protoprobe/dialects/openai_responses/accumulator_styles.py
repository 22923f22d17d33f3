"""Responses streams that leave out an event which says nothing new."""

from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.openai_responses.assembly import ARGUMENTS_DONE
from protoprobe.dialects.openai_responses.styles import style
from protoprobe.dialects.typed_events import drop, events_of


@style()
def responses_arguments_done_left_out(_: Request, draft: Draft) -> None:
    """A call's deltas are followed by its done item, with no `response.function_call_arguments.done`."""
    drop(draft, events_of(draft, ARGUMENTS_DONE))
