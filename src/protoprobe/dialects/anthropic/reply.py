"""Reading a Messages response, streamed or not."""

from dataclasses import dataclass

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.reading import Body
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Call, Echo
from protoprobe.dialects.anthropic.assembly import Assembly, Block, assemble, whole
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, error_message
from protoprobe.dialects.typed_events import Numbered, documents_of, type_of

NAME = "anthropic"

FINISHES = {
    "end_turn": Finish.STOP,
    "tool_use": Finish.CALLS,
    "max_tokens": Finish.LENGTH,
    "refusal": Finish.FILTERED,
    "schema_enforcement_failed": Finish.FAILED,
    "pause_turn": Finish.OTHER,
    "stop_sequence": Finish.STOP,
    "model_context_window_exceeded": Finish.LENGTH,
    "server_timeout": Finish.LENGTH,
    "compaction": Finish.OTHER,
}
# What gateways pass on from Chat Completions. Their meaning is plain, and the other rules need it.
_FOREIGN_FINISHES = {"stop": Finish.STOP, "tool_calls": Finish.CALLS, "length": Finish.LENGTH}


@dataclass(slots=True)
class Wire:
    """`events` is empty unless streamed. `opening` is the message as it first came, if it did."""

    events: list[Numbered]
    opening: Numbered | None
    assembly: Assembly

    def typed(self, *types: str) -> list[Numbered]:
        return [(number, event) for number, event in self.events if type_of(event) in types]


def read(body: Body) -> tuple[Reply, Wire]:
    documents = documents_of(body)
    if body.streamed:
        starts = ((n, as_object(e.get("message"))) for n, e in documents if type_of(e) == "message_start")
        wire = Wire(documents, next(starts, None), assemble(documents))
    else:
        wire = Wire([], documents[0], whole(*documents[0])) if documents else Wire([], None, Assembly())

    message, blocks = wire.assembly.message, wire.assembly.blocks
    content = [block.joined() for block in blocks if block.type != "unopened"]
    reason = as_text(message.get("stop_reason"))
    reply = Reply(
        text=text_of(content) or as_text(message.get("content")),
        tool_calls=[block.call() for block in blocks if block.type == "tool_use"],
        # A server tool that was called in one reply may give its result in the next.
        other_calls=sum(map(_is_other_call, blocks)) or sum(b.type.endswith("_tool_result") for b in blocks),
        reasoning=reasoning_of(content),
        signature=signature_of(content),
        refusal=as_text(as_object(message.get("stop_details")).get("explanation"))
        if reason == "refusal"
        else "",
        finish=(FINISHES.get(reason) or _FOREIGN_FINISHES.get(reason, Finish.OTHER)) if reason else None,
        usage=_read_usage(as_object(message.get("usage"))),
        error=_read_error(body),
        has_begun=body.streamed and wire.opening is not None,
        echo=Echo(NAME, {"role": "assistant", "content": content}),
    )
    return reply, wire


def blocks_of(content: Json) -> list[JsonObject]:
    """Content in a request, where a string is short for one text block."""
    return [{"type": "text", "text": content}] if as_text(content) else as_objects(content)


def read_call(block: JsonObject) -> Call:
    return Block(block, 0).call()


def text_of(blocks: list[JsonObject]) -> str:
    return "".join(as_text(block.get("text")) for block in blocks if type_of(block) == "text")


def reasoning_of(blocks: list[JsonObject]) -> str:
    return "".join(as_text(block.get("thinking")) for block in blocks if type_of(block) == "thinking")


def signature_of(blocks: list[JsonObject]) -> str:
    keys = {"thinking": "signature", "redacted_thinking": "data"}
    signatures = (as_text(block.get(keys[type_of(block)])) for block in blocks if type_of(block) in keys)
    return next(filter(None, signatures), "")


def _is_other_call(block: Block) -> bool:
    """A call that the server runs itself, or one of which only the input came."""
    has_input = any(delta.get("partial_json") for _, delta in block.deltas)
    return block.type != "tool_use" and (block.type.endswith("_tool_use") or has_input)


def _read_error(body: Body) -> str | None:
    for event in body.events:
        document = event.value or {}
        if document.get("error") or "error" in (event.name, type_of(document)):
            return error_message(document) or as_text(document.get("message")) or event.data
    return None


def _read_usage(usage: JsonObject) -> Usage | None:
    if not usage:
        return None
    fresh, cached = as_int(usage.get("input_tokens")), as_int(usage.get("cache_read_input_tokens")) or 0
    stored = as_int(usage.get("cache_creation_input_tokens")) or 0
    return Usage(
        input=None if fresh is None else fresh + cached + stored,
        output=as_int(usage.get("output_tokens")),
        reasoning=as_int(as_object(usage.get("output_tokens_details")).get("thinking_tokens")) or 0,
        cached=cached,
    )
