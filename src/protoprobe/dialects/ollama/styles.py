"""Ollama responses that are odd but legal."""

from functools import partial

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.ollama.faults import calls_in, messages_in
from protoprobe.dialects.ollama.reply import NAME

style = partial(behaviour, Kind.STYLE, Stage.WIRE, dialects=[NAME])


@style()
def ollama_calls_without_ids(request: Request, draft: Draft) -> None:
    """Calls have no id and no index, as on older servers."""
    for call in calls_in(draft):
        call.pop("id", None)
        call["function"].pop("index", None)


@style()
def ollama_calls_on_the_last_line(request: Request, draft: Draft) -> None:
    """All calls come together, on the line that says `done: true`."""
    if (calls := calls_in(draft)) and draft.events[-1].get("done"):
        for message in messages_in(draft):
            message.pop("tool_calls", None)
        draft.events[-1]["message"]["tool_calls"] = calls
