"""What every Converse response must look like, streamed or not."""

import re
from functools import partial

from protoprobe.core.jsontext import Json, excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence, On, rule
from protoprobe.dialects.bedrock.assembly import members
from protoprobe.dialects.bedrock.eventstream import message_of
from protoprobe.dialects.bedrock.reply import FINISHES, FOREIGN_FINISHES, NAME, Wire
from protoprobe.dialects.loose import as_object, as_text, shown

bedrock_rule = partial(rule, dialects=[NAME])

_CALL_ID = re.compile(r"[a-zA-Z0-9_.:-]+")
_UNION_IN = {"contentBlockStart": "start", "contentBlockDelta": "delta"}


@bedrock_rule("error", breaks="Clients read `output.message.content` and crash.")
def bedrock_reply_has_a_message(seen: Reading) -> Evidence | None:
    """An unstreamed reply has `output.message`, with a `content` list."""
    wire: Wire = seen.wire
    if type(wire.message.get("content")) is not list:
        return Evidence(shown(wire.ending, "output"), "a message with a content list")
    return None


@bedrock_rule("error", breaks="The turn goes back under a role that is refused, or as the user's own words.")
def bedrock_role_is_assistant(seen: Reading) -> Evidence | None:
    """The message, or the stream's `messageStart`, has the role `assistant`."""
    starts = [
        (e.number, e.value) for e in seen.body.events if e.name == "messageStart" and e.value is not None
    ]
    for number, holder in starts or ([(0, seen.wire.message)] if seen.wire.message else []):
        if holder.get("role") != "assistant":
            return Evidence(shown(holder, "role"), 'role: "assistant"', number)
    return None


@bedrock_rule("error", breaks="botocore raises ResponseParserError, or clients get no text.")
def bedrock_block_holds_one_thing(seen: Reading) -> Evidence | None:
    """A content block, its start and each delta is an object with exactly one member, and text is a string."""
    content = seen.wire.message.get("content")
    unions: list[tuple[int, Json]] = [
        (event.number, event.value.get(_UNION_IN[event.name]))
        for event in seen.body.events
        if event.name in _UNION_IN and event.value is not None
    ]
    if not seen.body.streamed and type(content) is list:
        unions = [(0, block) for block in content]
    for number, union in unions:
        match members(union):
            case [("text", text)] if type(text) is not str:
                return Evidence(excerpt(union), "text as a string", number)
            case [] | [_, _, *_]:
                return Evidence(excerpt(union), "an object with one member", number)
    return None


@bedrock_rule("error", breaks="Loops that branch on the reason take no branch: calls and cuts are missed.")
def bedrock_stop_reason_is_not_foreign(seen: Reading) -> Evidence | None:
    """`stopReason` is Converse's own word, not another protocol's or another spelling."""
    reason = as_text(seen.wire.ending.get("stopReason"))
    if reason not in FINISHES and reason.lower() in FINISHES | FOREIGN_FINISHES:
        return Evidence(f"stopReason: {excerpt(reason)}", f"one of {', '.join(FINISHES)}")
    return None


@bedrock_rule("warning", breaks="botocore passes it on, and clients cannot tell whether the reply is whole.")
def bedrock_stop_reason_is_known(seen: Reading) -> Evidence | None:
    """`stopReason` is one of the values that the contract defines."""
    reason = as_text(seen.wire.ending.get("stopReason"))
    if reason and reason.lower() not in FINISHES | FOREIGN_FINISHES:
        return Evidence(f"stopReason: {excerpt(reason)}", f"one of {', '.join(FINISHES)}")
    return None


@bedrock_rule("warning", breaks="Typed clients reject the reply.")
def bedrock_envelope_is_complete(seen: Reading) -> Evidence | None:
    """A reply, or a stream's `metadata`, has `metrics` and the three token counts."""
    ending = seen.wire.ending
    if not seen.reply.finish or (seen.body.streamed and not seen.reply.usage):
        return None  # Each of those has its own rule.
    usage = as_object(ending.get("usage"))
    for key in ("inputTokens", "outputTokens", "totalTokens"):
        if type(usage.get(key)) is not int:
            return Evidence(f"usage with {shown(usage, key)}", "an integer")
    return None if type(ending.get("metrics")) is dict else Evidence(shown(ending, "metrics"), "an object")


@bedrock_rule("warning", breaks="Bedrock refuses a history that holds the id.")
def bedrock_call_id_is_well_formed(seen: Reading) -> Evidence | None:
    """A `toolUseId` has only letters, digits and `_.:-`."""
    for call in seen.reply.tool_calls:
        if call.id and not _CALL_ID.fullmatch(call.id):
            return Evidence(f"the id {excerpt(call.id)}", f"an id that matches {_CALL_ID.pattern}")
    return None


@bedrock_rule("warning", breaks="Clients show no cause for the error.", on=On.FAILURE)
def bedrock_error_has_a_message(seen: Reading) -> Evidence | None:
    """An error's body is `{"message": "…"}`."""
    if message_of(seen.wire.ending):
        return None
    return Evidence(excerpt(seen.exchange.body.decode(errors="replace")), "a message at the top level")
