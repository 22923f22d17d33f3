"""Reading a Converse response, streamed or not."""

from dataclasses import dataclass, field

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.reading import Body
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Assistant, Call, Echo
from protoprobe.dialects.bedrock.assembly import Block, content_of, group_blocks
from protoprobe.dialects.bedrock.eventstream import FAILURE, message_of
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, error_message
from protoprobe.dialects.object_calls import call_from

NAME = "bedrock"

FINISHES = {
    **dict.fromkeys(["end_turn", "stop_sequence"], Finish.STOP),
    "tool_use": Finish.CALLS,
    **dict.fromkeys(["max_tokens", "model_context_window_exceeded"], Finish.LENGTH),
    **dict.fromkeys(["guardrail_intervened", "content_filtered"], Finish.FILTERED),
    **dict.fromkeys(["malformed_model_output", "malformed_tool_use"], Finish.FAILED),
}
# Not in the contract, but their meaning is plain, and the other rules need it.
FOREIGN_FINISHES = {
    "stop": Finish.STOP,
    "tool_calls": Finish.CALLS,
    "length": Finish.LENGTH,
    "content_filter": Finish.FILTERED,
}


@dataclass(slots=True)
class Wire:
    """A stream's `ending` gathers its last events, and so has the fields of an unstreamed body."""

    message: JsonObject
    ending: JsonObject
    blocks: list[Block] = field(default_factory=list)


def read(body: Body) -> tuple[Reply, Wire]:
    if body.streamed:
        named = {event.name: as_object(event.value) for event in body.events}
        blocks = group_blocks(body.events)
        message = {"role": "assistant", "content": content_of(blocks)}
        wire = Wire(message, named.get("metadata", {}) | named.get("messageStop", {}), blocks)
        error = message_of(named.get(FAILURE, {}))
    else:
        document = as_object(body.events[0].value if body.events else None)
        wire = Wire(as_object(as_object(document.get("output")).get("message")), document)
        error = "" if "output" in document else message_of(document) or error_message(document) or ""

    turn, reason = read_turn(wire.message), as_text(wire.ending.get("stopReason")).lower()
    finish = FINISHES.get(reason) or FOREIGN_FINISHES.get(reason, Finish.OTHER) if reason else None
    content = as_objects(wire.message.get("content"))
    calls = _streamed_calls(wire.blocks) if body.streamed else list(turn.calls)
    # With the calls of hosted tools go those that a stream never opened, which have a rule of their own.
    kinds = [block.kind for block in wire.blocks] or [key for each in content for key in each if each[key]]
    reply = Reply(
        text=turn.text or "",
        tool_calls=calls,
        other_calls=max(0, sum(kind in ("toolUse", "image") for kind in kinds) - len(calls)),
        reasoning=turn.reasoning,
        signature=turn.signature,
        finish=finish,
        usage=_read_usage(as_object(wire.ending.get("usage")), finish),
        error=error or None,
        has_begun=any(event.name == "messageStart" for event in body.events[:1]),
        echo=turn.echo if content else None,
    )
    return reply, wire


def read_turn(message: JsonObject) -> Assistant:
    content = as_objects(message.get("content"))
    uses = [block["toolUse"] for block in content if type(block.get("toolUse")) is dict]
    thoughts = [as_object(as_object(each.get("reasoningContent")).get("reasoningText")) for each in content]
    return Assistant(
        text=text_of(content) or None,
        calls=[
            call_from(use.get("toolUseId"), use.get("name"), use.get("input", ""))
            for use in uses
            if is_for_the_client(use)
        ],
        reasoning="".join(as_text(thought.get("text")) for thought in thoughts),
        signature=next(filter(None, (as_text(thought.get("signature")) for thought in thoughts)), ""),
        echo=Echo(NAME, message),
    )


def is_for_the_client(use: JsonObject) -> bool:
    return use.get("type") != "server_tool_use"


def text_of(content: Json) -> str:
    """Text may also sit inside a block of citations, or one that is marked for a guardrail."""
    holders = (
        holder
        for block in as_objects(content)
        for holder in (
            block,
            *as_objects(as_object(block.get("citationsContent")).get("content")),
            as_object(as_object(block.get("guardContent")).get("text")),
        )
    )
    return "".join(as_text(holder.get("text")) for holder in holders)


def _streamed_calls(blocks: list[Block]) -> list[Call]:
    return [
        Call.from_text(
            as_text(start.get("toolUseId")) or None, as_text(start.get("name")), block.argument_text
        )
        for block in blocks
        if block.kind == "toolUse" and (start := block.start) is not None and is_for_the_client(start)
    ]


def _read_usage(usage: JsonObject, finish: Finish | None) -> Usage | None:
    if not usage:
        return None
    fresh, output = as_int(usage.get("inputTokens")), as_int(usage.get("outputTokens"))
    if finish is Finish.FILTERED and not output:
        return Usage(input=fresh or None)  # The text is the guardrail's own, and costs no tokens.
    cached, written = (as_int(usage.get(f"cache{way}InputTokens")) or 0 for way in ("Read", "Write"))
    return Usage(
        input=None if fresh is None else fresh + cached + written,
        output=output,
        cached=cached,
        total=as_int(usage.get("totalTokens")),
    )
