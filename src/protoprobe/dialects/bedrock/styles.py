"""Converse responses that are odd but legal."""

from functools import partial
from string import ascii_letters

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.bedrock.assembly import BLOCK_EVENTS
from protoprobe.dialects.bedrock.faults import argument_pieces, calls_in, ending_of, payloads
from protoprobe.dialects.bedrock.reply import NAME

style = partial(behaviour, Kind.STYLE, Stage.WIRE, dialects=[NAME])


@style()
def bedrock_padding(request: Request, draft: Draft) -> None:
    """Each event has a `p` of varying length, as Bedrock's do."""
    for number, payload in enumerate(
        payloads(draft, "messageStart", *BLOCK_EVENTS, "messageStop", "metadata")
    ):
        payload["p"] = ascii_letters[: 1 + number * 7 % len(ascii_letters)]


@style()
def bedrock_empty_arguments_as_nothing(request: Request, draft: Draft) -> None:
    """The pieces of a streamed call with no arguments add up to an empty string."""
    for pieces in argument_pieces(draft):
        if pieces == [{"input": "{}"}]:
            pieces[0]["input"] = ""


@style()
def bedrock_calls_have_a_type(request: Request, draft: Draft) -> None:
    """An ordinary call says `type: "tool_use"`, which the API's model does not list."""
    for call in calls_in(draft):
        call["type"] = "tool_use"


@style()
def bedrock_cached_tokens_apart(request: Request, draft: Draft) -> None:
    """`inputTokens` leaves out the tokens that were read from the cache."""
    for ending in ending_of(draft, "metadata"):
        if fresh := ending.get("usage", {}).get("inputTokens"):
            cached = ending["usage"].get("cacheReadInputTokens", 0)
            ending["usage"] |= {"inputTokens": 1, "cacheReadInputTokens": cached + fresh - 1}
