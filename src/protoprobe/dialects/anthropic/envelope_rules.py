"""What every Messages response must look like, streamed or not."""

import re
from functools import partial

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.reply import Finish
from protoprobe.core.rule import Evidence, On, rule
from protoprobe.dialects.anthropic.reply import FINISHES, NAME, Wire
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, shown

anthropic_rule = partial(rule, dialects=[NAME])


@anthropic_rule("error", breaks="Clients iterate over the blocks, or append to them, and crash.")
def anthropic_content_is_a_list(seen: Reading) -> Evidence | None:
    """A message's `content` is a list of blocks, also in `message_start`."""
    if not seen.wire.opening:
        return None
    number, message = seen.wire.opening
    if as_objects(message.get("content")) != message.get("content"):
        return Evidence(shown(message, "content"), "a list of objects", number)
    return None


@anthropic_rule("warning", breaks="Typed clients reject the reply, and logs cannot be traced to it.")
def anthropic_envelope_is_complete(seen: Reading) -> Evidence | None:
    """A message has an `id`, a `model`, the type `message` and the role `assistant`."""
    if not seen.wire.opening:
        return None
    number, message = seen.wire.opening
    for key, expected in (("type", "message"), ("role", "assistant")):
        if message.get(key) != expected:
            return Evidence(shown(message, key), excerpt(expected), number)
    blank = (key for key in ("id", "model") if not as_text(message.get(key)))
    return next((Evidence(shown(message, key), "a non-empty string", number) for key in blank), None)


@anthropic_rule(
    "error", breaks="The SDK's stream helper raises AttributeError, as does code that reads usage."
)
def anthropic_usage_is_given(seen: Reading) -> Evidence | None:
    """A message has a `usage` object, and so do `message_start` and each `message_delta`."""
    wire: Wire = seen.wire
    for number, holder in filter(None, (wire.opening, *wire.typed("message_delta"))):
        if type(holder.get("usage")) is not dict:
            return Evidence(shown(holder, "usage"), "token counts", number)
    return None


@anthropic_rule("warning", breaks="Typed clients reject the reply, and cost tracking goes blind.")
def anthropic_usage_has_both_counts(seen: Reading) -> Evidence | None:
    """By the end of a reply, its usage has `input_tokens` and `output_tokens`."""
    usage = as_object(seen.wire.assembly.message.get("usage"))
    if not (seen.wire.opening and seen.reply.finish) or anthropic_usage_is_given(seen):
        return None
    missing = (key for key in ("input_tokens", "output_tokens") if as_int(usage.get(key)) is None)
    return next((Evidence(f"usage with {shown(usage, key)}", "an integer") for key in missing), None)


@anthropic_rule(
    "error", breaks="The SDK's stream helper raises TypeError, and typed clients reject the block."
)
def anthropic_block_is_well_formed(seen: Reading) -> Evidence | None:
    """Each block has a `type`, and a text or thinking block has its string, even an empty one."""
    for block in seen.wire.assembly.blocks:
        key = block.type if block.type in ("text", "thinking") else "type"
        if type(block.start.get(key)) is not str:
            return Evidence(f"a block with {shown(block.start, key)}", "a string", block.number)
    return None


@anthropic_rule("error", breaks="Typed clients reject the block, and a call with no arguments gets None.")
def anthropic_call_has_an_input(seen: Reading) -> Evidence | None:
    """A `tool_use` block has an `input` from its start, even an empty one."""
    for block in seen.wire.assembly.blocks:
        if block.type == "tool_use" and block.start.get("input") is None:
            return Evidence(f"a tool_use block with {shown(block.start, 'input')}", "an object", block.number)
    return None


@anthropic_rule("warning", breaks="Anthropic refuses a history that holds the id.")
def anthropic_call_id_is_plain(seen: Reading) -> Evidence | None:
    """A call's id has only letters, digits, `_` and `-`."""
    odd = (call.id for call in seen.reply.tool_calls if re.search(r"[^\w-]", call.id or "", re.ASCII))
    return next((Evidence(excerpt(id), "letters, digits, _ and -") for id in odd), None)


@anthropic_rule("error", breaks="The standard loop ends without running the tool.")
def anthropic_forced_call_is_reported(seen: Reading) -> Evidence | None:
    """A forced call ends with the stop reason `tool_use`, like any other."""
    if seen.request.forces_call and seen.reply.tool_calls and seen.reply.finish is Finish.STOP:
        return Evidence(shown(seen.wire.assembly.message, "stop_reason"), '"tool_use"')
    return None


@anthropic_rule(
    "error", breaks="Typed clients reject the reply, and loops that branch on the reason take no branch."
)
def anthropic_stop_reason_is_standard(seen: Reading) -> Evidence | None:
    """`stop_reason` is one of the values that the contract defines."""
    reason = as_text(seen.wire.assembly.message.get("stop_reason"))
    if reason and reason not in FINISHES:
        return Evidence(f"stop_reason: {excerpt(reason)}", f"one of {', '.join(FINISHES)}")
    return None


@anthropic_rule("warning", breaks="Decoders that require the key reject the reply.")
def anthropic_stop_sequence_is_given(seen: Reading) -> Evidence | None:
    """Beside the stop reason stands a `stop_sequence`, null when none was met."""
    wire: Wire = seen.wire
    deltas = [(number, as_object(event.get("delta"))) for number, event in wire.typed("message_delta")]
    for number, holder in filter(None, (wire.opening, *deltas)):
        if holder.get("stop_reason") and "stop_sequence" not in holder:
            return Evidence("no stop_sequence", "stop_sequence: null", number)
    return None


@anthropic_rule(
    "warning", breaks="Typed clients reject the block, or send the thinking back as visible text."
)
def anthropic_thinking_is_signed(seen: Reading) -> Evidence | None:
    """In a finished reply, each thinking block has a signature."""
    for block in seen.wire.assembly.blocks if seen.reply.finished else ():
        if block.type == "thinking" and not as_text((joined := block.joined()).get("signature")):
            return Evidence(f"thinking with {shown(joined, 'signature')}", "a signature", block.number)
    return None


@anthropic_rule("warning", breaks="Anthropic refuses a history that holds the block.")
def anthropic_text_block_is_not_empty(seen: Reading) -> Evidence | None:
    """No empty text block stands beside a call."""
    for block in seen.wire.assembly.blocks if seen.reply.tool_calls else ():
        if block.type == "text" and block.joined().get("text") == "":
            return Evidence("an empty text block", "text, or no block", block.number)
    return None


@anthropic_rule(
    "warning", breaks="Clients show no cause for the error, or cannot tell its kind.", on=On.FAILURE
)
def anthropic_error_has_an_envelope(seen: Reading) -> Evidence | None:
    """An error's body is `{"type": "error", "error": {"type": …, "message": …}}`."""
    match document := seen.body.events[0].value if seen.body.events else None:
        case {"type": "error", "error": {"type": str(), "message": str(message)}} if message:
            return None
    received = document or seen.exchange.body.decode(errors="replace")
    return Evidence(excerpt(received), "an error envelope with a type and a message")
