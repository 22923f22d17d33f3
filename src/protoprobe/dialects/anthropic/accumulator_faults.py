"""Faults in a Messages stream that each take their own path through the SDK's stream helper."""

from collections.abc import Callable
from itertools import accumulate

from protoprobe.core.request import Request
from protoprobe.dialects.anthropic.faults import deltas_of, fault
from protoprobe.dialects.anthropic.stream_faults import DELTA, START, STOP, call_starts
from protoprobe.dialects.base import Draft
from protoprobe.dialects.typed_events import drop, events_of, insert_before


def _rewrite_input(draft: Draft, change: Callable[[list[str]], list[str]]) -> None:
    """Replace the pieces of each streamed call's input."""
    for start in call_starts(draft):
        old = [event for event in deltas_of(draft, "input_json_delta") if event["index"] == start["index"]]
        pieces = change([piece for event in old if (piece := event["delta"]["partial_json"])])
        new = (old[0] | {"delta": old[0]["delta"] | {"partial_json": piece}} for piece in pieces)
        insert_before(draft, old[0], *new)
        drop(draft, old)


@fault("arguments_are_json")
def anthropic_input_in_single_quotes(_: Request, draft: Draft) -> None:
    """A streamed call's input is written with single quotes."""
    _rewrite_input(draft, lambda pieces: [piece.replace('"', "'") for piece in pieces])


@fault("arguments_are_json")
def anthropic_input_cut_short(_: Request, draft: Draft) -> None:
    """A streamed call's input lacks its last characters, and the reply ends as usual."""
    _rewrite_input(draft, lambda pieces: ["".join(pieces)[:-3] or "{"])


@fault("arguments_are_json")
def anthropic_input_cumulative(_: Request, draft: Draft) -> None:
    """A call's input is streamed up to its first value, and then again from its start."""

    def resent(pieces: list[str]) -> list[str]:
        key, colon, rest = "".join(pieces).partition(":")
        return list(accumulate([key + colon, rest])) if colon else pieces

    _rewrite_input(draft, resent)


@fault("arguments_are_json")
def anthropic_input_empty_object_prefix(_: Request, draft: Draft) -> None:
    """A streamed call's input starts with a `{}` placeholder."""
    _rewrite_input(draft, lambda pieces: ["{}", *pieces])


@fault("arguments_are_an_object")
def anthropic_input_is_an_array(_: Request, draft: Draft) -> None:
    """A streamed call's input is wrapped in an array."""
    _rewrite_input(draft, lambda pieces: ["[", *pieces, "]"])


@fault("anthropic_delta_fits_its_block")
def anthropic_input_sent_as_text(_: Request, draft: Draft) -> None:
    """A call's input is streamed in text deltas."""
    for event in deltas_of(draft, "input_json_delta"):
        event["delta"] = {"type": "text_delta", "text": event["delta"]["partial_json"]}


@fault("anthropic_usage_is_given")
def anthropic_closing_usage_missing(_: Request, draft: Draft) -> None:
    """`message_delta` has no usage."""
    for event in events_of(draft, "message_delta"):
        del event["usage"]


@fault("finish_is_given")
def anthropic_message_delta_missing(_: Request, draft: Draft) -> None:
    """When a reply runs to its end, `message_stop` follows the last block with no `message_delta`."""
    drop(draft, [e for e in events_of(draft, "message_delta") if e["delta"]["stop_reason"] != "max_tokens"])


@fault("anthropic_blocks_do_not_overlap")
def anthropic_blocks_interleaved(_: Request, draft: Draft) -> None:
    """All the blocks open first, and then their deltas take turns."""
    for ending in events_of(draft, "message_delta"):
        starts, deltas, stops = (events_of(draft, kind) for kind in (START, DELTA, STOP))
        by_block = ([event for event in deltas if event["index"] == start["index"]] for start in starts)
        turns = sorted((pair for own in by_block for pair in enumerate(own)), key=lambda pair: pair[0])
        drop(draft, [*starts, *deltas, *stops])
        insert_before(draft, ending, *starts, *(event for _turn, event in turns), *stops)
