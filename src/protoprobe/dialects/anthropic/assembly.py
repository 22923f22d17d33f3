"""Joining a stream's events into the message that an unstreamed reply would hold."""

from dataclasses import dataclass, field

from protoprobe.core.jsontext import Json, JsonObject, dumps
from protoprobe.core.request import Call
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, join_surrogates
from protoprobe.dialects.typed_events import Numbered, type_of
from protoprobe.dialects.writing import present

# Each kind of delta: how the type of its block ends, and the key of its piece.
DELTAS = {
    "text_delta": ("text", "text"),
    "citations_delta": ("text", "citation"),
    "thinking_delta": ("thinking", "thinking"),
    "signature_delta": ("thinking", "signature"),
    "input_json_delta": ("tool_use", "partial_json"),
    "compaction_delta": ("compaction", "content"),
}


@dataclass(slots=True)
class Block:
    """One content block with its events. A block that the message came with has only `start`."""

    start: JsonObject
    number: int
    index: Json = None
    # Where it stands in the content, which is what `index` must say. None unless it had a start event.
    position: int | None = None
    deltas: list[Numbered] = field(default_factory=list)
    stopped_at: int | None = None

    @property
    def type(self) -> str:
        return type_of(self.start)

    def takes(self, delta: JsonObject) -> bool:
        """Whether the delta fits this block. Kinds that we do not know are given the benefit of the doubt."""
        return type_of(delta) not in DELTAS or self.type.endswith(DELTAS[type_of(delta)][0])

    def pieces(self, kind: str) -> list[Json]:
        values = (d.get(DELTAS[kind][1]) for _, d in self.deltas if type_of(d) == kind and self.takes(d))
        return [value for value in values if value not in (None, "")]

    def text(self, kind: str) -> str:
        return join_surrogates("".join(p if type(p) is str else dumps(p) for p in self.pieces(kind)))

    def call(self) -> Call:
        id, name = as_text(self.start.get("id")) or None, as_text(self.start.get("name"))
        if raw := self.text("input_json_delta"):
            return Call.from_text(id, name, raw)
        value = self.start.get("input")
        return Call.from_value(id, name, {} if value is None else value)

    def joined(self) -> JsonObject:
        if not self.deltas:
            return self.start
        block = dict(self.start)
        for kind, key in (("text_delta", "text"), ("thinking_delta", "thinking")):
            if text := self.text(kind):
                block[key] = as_text(block.get(key)) + text
        if signatures := self.pieces("signature_delta"):
            block["signature"] = "".join(dict.fromkeys(map(as_text, signatures)))
        if citations := self.pieces("citations_delta"):
            block["citations"] = as_objects(block.get("citations")) + citations
        if self.pieces("input_json_delta"):
            # Only an object can be sent back. The call's `raw` keeps what really came.
            block["input"] = self.call().arguments or {}
        for _, delta in self.deltas:
            if type_of(delta) == "compaction_delta" and self.takes(delta):
                block |= {key: value for key, value in delta.items() if key != "type"}
        return block


@dataclass(slots=True)
class Assembly:
    """`message` is the envelope as its last event left it; the content is in `blocks`."""

    message: JsonObject = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    # Deltas and stops for a block that was not open.
    strays: list[Numbered] = field(default_factory=list)


def whole(number: int, message: JsonObject) -> Assembly:
    return Assembly(dict(message), [Block(block, number) for block in as_objects(message.get("content"))])


def assemble(events: list[Numbered]) -> Assembly:
    start = next(((n, as_object(e.get("message"))) for n, e in events if type_of(e) == "message_start"), None)
    assembly = whole(*start) if start else Assembly()
    # A reused index means its latest block, so that the index's own rule is the only one to fire.
    latest: dict[int | None, Block] = dict(enumerate(assembly.blocks))
    for number, event in events:
        index = as_int(event.get("index"))
        match type_of(event):
            case "content_block_start":
                opening = as_object(event.get("content_block"))
                latest[index] = Block(opening, number, event.get("index"), len(assembly.blocks))
                assembly.blocks.append(latest[index])
            case "content_block_delta" | "content_block_stop":
                if index not in latest or latest[index].stopped_at is not None:
                    assembly.strays.append((number, event))
                if index not in latest:
                    latest[index] = _unopened(assembly, number, as_object(event.get("delta")))
                _extend(assembly, latest[index], number, event)
            case "message_delta":
                usage = as_object(assembly.message.get("usage")) | _set_fields(event.get("usage"))
                assembly.message |= _set_fields(event.get("delta")) | {"usage": usage}
    return assembly


def _unopened(assembly: Assembly, number: int, delta: JsonObject) -> Block:
    """A block for deltas that came with no start. A call's name and id are lost with the start."""
    kind = DELTAS.get(type_of(delta), ("", ""))[0]
    block = Block({"type": kind, kind: ""} if kind in ("text", "thinking") else {"type": "unopened"}, number)
    if delta:
        assembly.blocks.append(block)
    return block


def _extend(assembly: Assembly, block: Block, number: int, event: JsonObject) -> None:
    if type_of(event) == "content_block_delta":
        block.deltas.append((number, as_object(event.get("delta"))))
        return
    block.stopped_at = number
    if event.get("incomplete") is True:  # The server takes the block back, and the next has its index.
        assembly.blocks = [each for each in assembly.blocks if each is not block]


def _set_fields(holder: Json) -> JsonObject:
    return present(**as_object(holder))
