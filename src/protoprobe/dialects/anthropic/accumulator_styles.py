"""What gateways add to a Messages stream, and the SDK passes over."""

from protoprobe.core.behaviour import Stage
from protoprobe.core.request import Request
from protoprobe.dialects.anthropic.styles import style
from protoprobe.dialects.base import Draft
from protoprobe.dialects.framing import DONE


@style(Stage.WIRE)
def anthropic_bare_done_marker(_: Request, draft: Draft) -> None:
    """`[DONE]` follows `message_stop`, with no event name."""
    if draft.streamed:
        draft.events.append(DONE)
