"""The grammar of a Converse stream."""

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence
from protoprobe.dialects.bedrock.assembly import BLOCK_EVENTS, Block
from protoprobe.dialects.bedrock.rules import bedrock_rule
from protoprobe.dialects.loose import as_int, as_object, shown


@bedrock_rule("warning", breaks="Clients that take the role from it send back a turn with none.")
def bedrock_stream_opens_with_message_start(seen: Reading) -> Evidence | None:
    """A stream's first event is `messageStart`."""
    first = seen.body.events[0]
    if seen.body.streamed and first.name != "messageStart":
        return Evidence(excerpt(first.name), "messageStart", first.number)
    return None


@bedrock_rule("error", breaks="Clients file the pieces under the index, and raise KeyError.")
def bedrock_block_event_has_an_index(seen: Reading) -> Evidence | None:
    """Each start, delta and stop of a block has an integer `contentBlockIndex`."""
    for event in seen.body.events:
        if (
            event.name in BLOCK_EVENTS
            and event.value
            and as_int(event.value.get("contentBlockIndex")) is None
        ):
            return Evidence(
                f"{event.name} with {shown(event.value, 'contentBlockIndex')}", "an index", event.number
            )
    return None


@bedrock_rule("error", breaks="The arguments belong to no tool, and the call is lost.")
def bedrock_call_opens_with_a_start(seen: Reading) -> Evidence | None:
    """A call's deltas follow a `contentBlockStart` with the same index, which gives its id and name."""
    for call in _calls(seen):
        if call.start is None and call.index is not None:
            return Evidence(
                f"arguments on index {call.index}, which no call opened", "a start", call.opened_at
            )
    return None


@bedrock_rule("error", breaks="Clients glue the call to the other block, or overwrite one with the other.")
def bedrock_call_has_its_own_index(seen: Reading) -> Evidence | None:
    """A streamed call shares its `contentBlockIndex` with no other block."""
    first_on: dict[int, Block] = {}
    for block in seen.wire.blocks:
        if block.index is None or not (block.start or any(delta for _, delta in block.deltas)):
            continue
        first = first_on.setdefault(block.index, block)
        if first is not block and "toolUse" in (first.kind, block.kind):
            return Evidence(f"a second block on index {block.index}", "a new index", block.opened_at)
    return None


@bedrock_rule("error", breaks="Joining the pieces raises TypeError.")
def bedrock_argument_pieces_are_text(seen: Reading) -> Evidence | None:
    """In a stream, `toolUse.input` is a piece of JSON text, not a JSON value."""
    for call in _calls(seen):
        for number, delta in call.deltas:
            if not isinstance(as_object(delta).get("input"), str | None):
                return Evidence(shown(delta, "input"), "a string", number)
    return None


@bedrock_rule("error", breaks="Clients complete a call at its stop, so they never run this one.")
def bedrock_call_is_closed(seen: Reading) -> Evidence | None:
    """In a finished stream, each call has a `contentBlockStop`."""
    for call in _calls(seen) if seen.reply.finished and not bedrock_block_event_has_an_index(seen) else ():
        if not call.is_closed:
            return Evidence(f"no stop for the call on index {call.index}", "contentBlockStop", call.opened_at)
    return None


@bedrock_rule("warning", breaks="botocore reads on, but clients that stop at the reason lose the rest.")
def bedrock_output_ends_at_message_stop(seen: Reading) -> Evidence | None:
    """No text or call follows `messageStop`."""
    stopped_at = next((event.number for event in seen.body.events if event.name == "messageStop"), None)
    for block in seen.wire.blocks:
        for number, delta in block.deltas:
            if delta and stopped_at is not None and number > stopped_at:
                return Evidence(f"{excerpt(delta)} after messageStop", "no more output", number)
    return None


def _calls(seen: Reading) -> list[Block]:
    return [block for block in seen.wire.blocks if block.kind == "toolUse"]
