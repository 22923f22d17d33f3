"""The grammar of a Messages stream."""

import re
from itertools import pairwise

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence
from protoprobe.dialects.anthropic.assembly import DELTAS, Block
from protoprobe.dialects.anthropic.envelope_rules import anthropic_rule
from protoprobe.dialects.anthropic.reply import Wire
from protoprobe.dialects.loose import as_int, as_object, as_text, shown
from protoprobe.dialects.typed_events import type_of

# Pings, and events that we do not know, may come anywhere.
_CONTENT = ("content_block_start", "content_block_delta", "content_block_stop", "message_delta")
_GRAMMAR = ("message_start", *_CONTENT, "message_stop")
_NAMED_DONE = re.compile(rb"^event: ?(?!ping)\S+\r?\ndata: ?\[DONE\]", re.MULTILINE)


@anthropic_rule("error", breaks="The SDKs go by the name, and skip the event without a word.")
def anthropic_event_is_named(seen: Reading) -> Evidence | None:
    """Each event has an `event:` name, which is also its `type`."""
    for event in seen.body.events if seen.body.streamed else ():
        kind = type_of(event.value)
        if event.value is not None and event.name != kind and (kind in _GRAMMAR or event.name in _GRAMMAR):
            name = f"event: {excerpt(event.name)}" if event.name else "no event name"
            return Evidence(f"{name} and {shown(event.value, 'type')}", "the same in both", event.number)
    return None


@anthropic_rule("error", breaks="The SDK's stream helper raises, having no message to add to.")
def anthropic_stream_opens_with_a_message(seen: Reading) -> Evidence | None:
    """A stream opens with `message_start`."""
    wire: Wire = seen.wire
    for number, event in (wire.typed(*_GRAMMAR) or wire.events)[:1]:
        if type_of(event) != "message_start":
            return Evidence(excerpt(event), "message_start", number)
    return None


@anthropic_rule("warning", breaks="Clients that begin afresh at each start lose what came before.")
def anthropic_message_starts_once(seen: Reading) -> Evidence | None:
    """A stream has one `message_start`."""
    starts = seen.wire.typed("message_start")
    return Evidence(f"{len(starts)} message_start events", "one", starts[1][0]) if len(starts) > 1 else None


@anthropic_rule(
    "error",
    breaks="The SDK uses the index as a list position: it raises IndexError or fills the wrong block.",
)
def anthropic_block_index_is_its_position(seen: Reading) -> Evidence | None:
    """Blocks open in the order 0, 1, 2, each with an index of its own."""
    for block in _streamed_blocks(seen):
        if as_int(block.index) != block.position:
            return Evidence(f"a block with index {excerpt(block.index)}", str(block.position), block.number)
    return None


@anthropic_rule("error", breaks="The SDK raises IndexError; a call loses its name, or its last arguments.")
def anthropic_event_has_an_open_block(seen: Reading) -> Evidence | None:
    """Each delta and stop is for a block that has started and not yet stopped."""
    for number, event in seen.wire.assembly.strays[:1]:
        return Evidence(excerpt(event), "the index of an open block", number)
    return None


@anthropic_rule("error", breaks="SDKs throw, or drop the piece without a word.")
def anthropic_delta_fits_its_block(seen: Reading) -> Evidence | None:
    """Each delta is of a kind that its block takes."""
    for block in _streamed_blocks(seen):
        for number, delta in block.deltas:
            if block.type in ("text", "thinking", "tool_use") and not block.takes(delta):
                return Evidence(
                    f"{type_of(delta)} for a block of type {excerpt(block.type)}", "a new block", number
                )
    return None


@anthropic_rule("error", breaks="The SDK's stream helper raises TypeError, or drops the piece.")
def anthropic_delta_holds_a_string(seen: Reading) -> Evidence | None:
    """Each delta has a `type`, and its piece of text, thinking, signature or JSON is a string."""
    for block in seen.wire.assembly.blocks:
        for number, delta in block.deltas:
            kind = type_of(delta)
            holds_text = kind in DELTAS and kind not in ("citations_delta", "compaction_delta")
            if type(delta.get(key := DELTAS[kind][1] if holds_text else "type")) is not str:
                return Evidence(f"a delta with {shown(delta, key)}", "a string", number)
    return None


@anthropic_rule(
    "warning", breaks="The SDK copes, but clients that track one open block put pieces in the wrong one."
)
def anthropic_blocks_do_not_overlap(seen: Reading) -> Evidence | None:
    """Each block stops before the next one starts."""
    for first, second in pairwise(_streamed_blocks(seen)):
        if (
            first.stopped_at is not None
            and first.stopped_at > second.number
            and not seen.wire.assembly.strays
        ):
            return Evidence(
                f"a new block while block {first.position} is open", "its stop first", second.number
            )
    return None


@anthropic_rule("warning", breaks="Clients that act when a block stops never see it.")
def anthropic_block_is_stopped(seen: Reading) -> Evidence | None:
    """In a finished reply, each block has its `content_block_stop`."""
    for block in _streamed_blocks(seen) if seen.reply.finished else ():
        if block.stopped_at is None:
            return Evidence(f"no stop for block {block.position}", "content_block_stop", block.number)
    return None


@anthropic_rule("error", breaks="Every call comes out with no arguments, and the agent loops.")
def anthropic_call_input_is_streamed(seen: Reading) -> Evidence | None:
    """A call to a tool with required parameters has at least one JSON delta."""
    # An empty delta is how Anthropic says that the model wrote `{}`, which is the model's own doing.
    for block in _streamed_calls(seen) if seen.reply.finished and not seen.wire.assembly.strays else ():
        tool = seen.request.tool(as_text(block.start.get("name")))
        if (
            tool
            and as_object(tool.parameters).get("required")
            and not (block.deltas or block.start.get("input"))
        ):
            return Evidence(f"a call to {excerpt(tool.name)} with no deltas", "its arguments", block.number)
    return None


@anthropic_rule("warning", breaks="Clients that build the input from the deltas alone get an empty object.")
def anthropic_call_opens_empty(seen: Reading) -> Evidence | None:
    """A streamed call opens with an empty `input`, and its arguments follow as deltas."""
    for block in _streamed_calls(seen):
        # A call made by the model's own code is never generated, so it comes whole.
        is_direct = type_of(block.start.get("caller")) in ("", "direct")
        if is_direct and block.start.get("input"):
            return Evidence(f"a start with {shown(block.start, 'input')}", "input: {}", block.number)
    return None


@anthropic_rule("error", breaks="The SDK keeps only the last piece, and the turn is refused when sent back.")
def anthropic_signature_comes_whole(seen: Reading) -> Evidence | None:
    """A thinking block's signature comes in one delta."""
    for block in _streamed_blocks(seen):
        if len(pieces := set(map(as_text, block.pieces("signature_delta")))) > 1:
            return Evidence(f"a signature in {len(pieces)} pieces", "one", block.deltas[-1][0])
    return None


@anthropic_rule("error", breaks="The last reason wins, so a turn with calls looks like a final answer.")
def anthropic_stop_reason_is_stable(seen: Reading) -> Evidence | None:
    """Once a `message_delta` has given the stop reason, no later one changes or clears it."""
    deltas = seen.wire.typed("message_delta")
    reasons = [(number, as_object(event.get("delta")).get("stop_reason")) for number, event in deltas]
    for (_, first), (number, second) in pairwise(reasons):
        if first and first != second:
            return Evidence(f"{excerpt(first)} and then {excerpt(second)}", "one stop reason", number)
    return None


@anthropic_rule("warning", breaks="Clients that wait for it report a broken connection.")
def anthropic_stream_ends_with_a_stop(seen: Reading) -> Evidence | None:
    """A stream that gives a stop reason ends with `message_stop`."""
    if seen.body.last_event_is_open and (last := seen.body.events[-1]).name == "message_stop":
        return Evidence("message_stop with no blank line after it", "a blank line", last.number)
    if seen.body.streamed and seen.reply.finish and not seen.wire.typed("message_stop"):
        return Evidence("no message_stop", "message_stop", seen.body.events[-1].number)
    return None


@anthropic_rule("error", breaks="Clients stop reading at `message_stop` and lose the rest.")
def anthropic_stop_comes_last(seen: Reading) -> Evidence | None:
    """No content and no stop reason follows `message_stop`."""
    stops, content = seen.wire.typed("message_stop"), seen.wire.typed(*_CONTENT)
    if stops and content and content[-1][0] > stops[0][0]:
        return Evidence(f"{type_of(content[-1][1])} after message_stop", "message_stop last", stops[0][0])
    return None


@anthropic_rule("error", breaks="The SDK parses every named event, and raises JSONDecodeError.")
def anthropic_done_marker_is_not_named(seen: Reading) -> Evidence | None:
    """A `[DONE]` marker, which this dialect does not need, has no `event:` name."""
    if seen.body.done_at is not None and (match := _NAMED_DONE.search(seen.exchange.body)):
        return Evidence(excerpt(match[0].decode(errors="replace")), "no marker", seen.body.done_at)
    return None


def _streamed_blocks(seen: Reading) -> list[Block]:
    return [block for block in seen.wire.assembly.blocks if block.position is not None]


def _streamed_calls(seen: Reading) -> list[Block]:
    return [block for block in _streamed_blocks(seen) if block.type == "tool_use"]
