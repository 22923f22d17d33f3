"""Converse responses as the reference provider writes them."""

from collections.abc import Iterator

from protoprobe.core.jsontext import JsonObject
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Assistant, Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.bedrock.eventstream import CONTENT_TYPE
from protoprobe.dialects.bedrock.request_writer import write_blocks
from protoprobe.dialects.framing import pieces
from protoprobe.dialects.object_calls import served_arguments, served_calls
from protoprobe.dialects.writing import present

_REASONS = {
    Finish.STOP: "end_turn",
    Finish.CALLS: "tool_use",
    Finish.LENGTH: "max_tokens",
    Finish.FILTERED: "content_filtered",
    Finish.FAILED: "malformed_tool_use",
    Finish.OTHER: "stop_sequence",
    None: None,
}


def write_reply(request: Request, reply: Reply) -> Draft:
    stop = present(stopReason=_REASONS[Finish.FILTERED if reply.refusal and reply.finished else reply.finish])
    metadata = present(usage=reply.usage and _write_usage(reply.usage), metrics={"latencyMs": 0})
    if not request.stream:
        turn = Assistant(reply.text or reply.refusal, served_calls(reply), reply.reasoning, reply.signature)
        message = {"role": "assistant", "content": write_blocks(turn, served_arguments)}
        return Draft([{"output": {"message": message}} | stop | metadata])

    events: list[JsonObject] = [{"messageStart": {"role": "assistant"}}]
    for index, (start, deltas) in enumerate(_blocks(reply)):
        place = {"contentBlockIndex": index}
        if start:
            events.append({"contentBlockStart": place | {"start": start}})
        events += [{"contentBlockDelta": place | {"delta": delta}} for delta in deltas]
        events.append({"contentBlockStop": place})
    events += [{"messageStop": stop}, {"metadata": metadata}]
    return Draft(events, streamed=True, content_type=CONTENT_TYPE)


def write_error(status: int, message: str) -> Draft:
    return Draft([{"message": message}], status=status)


def _blocks(reply: Reply) -> Iterator[tuple[JsonObject | None, list[JsonObject]]]:
    """The start and the deltas of each block."""
    thoughts = [{"text": piece} for piece in pieces(reply.reasoning)]
    if reply.signature:
        thoughts.append({"signature": reply.signature})
    if thoughts:
        yield None, [{"reasoningContent": thought} for thought in thoughts]
    if text := reply.text or reply.refusal:
        yield None, [{"text": piece} for piece in pieces(text)]
    for call in reply.tool_calls:
        start = {"toolUse": present(toolUseId=call.id, name=call.name)}
        yield start, [{"toolUse": {"input": piece}} for piece in pieces(call.raw)]


def _write_usage(usage: Usage) -> JsonObject:
    return present(
        inputTokens=usage.input and usage.input - usage.cached,
        outputTokens=usage.output,
        totalTokens=usage.total,
        cacheReadInputTokens=usage.cached or None,
    )
