"""The events of a Converse stream, put together into content blocks."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, field

from protoprobe.core.jsontext import Json, JsonObject, dumps, is_json, loads
from protoprobe.core.reading import Event
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, join_surrogates

BLOCK_EVENTS = ("contentBlockStart", "contentBlockDelta", "contentBlockStop")


@dataclass(slots=True)
class Block:
    """One block of a stream. Only calls and the output of hosted tools have a `start`."""

    kind: str
    index: int | None
    opened_at: int
    start: JsonObject | None = None
    deltas: list[tuple[int, Json]] = field(default_factory=list)
    is_closed: bool = False

    @property
    def argument_text(self) -> str:
        """Pieces that add up to nothing mean no arguments."""
        pieces = (as_object(delta).get("input") for _, delta in self.deltas)
        text = "".join(piece if type(piece) is str else dumps(piece) for piece in pieces if piece is not None)
        return join_surrogates(text) or "{}"


def members(union: Json) -> list[tuple[str, Json]]:
    """What is set in one of AWS's unions: one thing, if all is well."""
    return [(key, value) for key, value in as_object(union).items() if value is not None and key != "__type"]


def group_blocks(events: list[Event]) -> list[Block]:
    """Blocks stay apart even where their indexes are wrong, so that a bad index is one finding and not many."""
    blocks: list[Block] = []
    latest: dict[int | None, dict[str, Block]] = {}
    for event in events:
        payload = as_object(event.value)
        index = as_int(payload.get("contentBlockIndex"))
        here = latest.setdefault(index, {})
        if event.name == "contentBlockStart":
            for kind, start in members(payload.get("start")):
                here[kind] = Block(kind, index, event.number, as_object(start))
                blocks.append(here[kind])
        elif event.name == "contentBlockDelta":
            for kind, delta in members(payload.get("delta")):
                if kind not in here:
                    here[kind] = Block(kind, index, event.number)
                    blocks.append(here[kind])
                here[kind].deltas.append((event.number, delta))
        elif event.name == "contentBlockStop":
            for block in here.values():
                block.is_closed = True
    return blocks


def content_of(blocks: list[Block]) -> list[JsonObject]:
    """The blocks as an unstreamed reply has them."""
    return [{block.kind: whole} for block in blocks if (whole := _whole(block))]


def _whole(block: Block) -> Json:
    deltas = [delta for _, delta in block.deltas]
    match block.kind:
        case "text":
            return _joined(deltas)
        case "toolUse" if block.start is not None:
            text = block.argument_text
            return block.start | {"input": loads(text) if is_json(text) else text}
        case "toolResult" if block.start is not None:
            return block.start | {"content": [part for delta in deltas for part in as_objects(delta)]}
        case "reasoningContent":
            return _whole_reasoning(as_objects(deltas))
    return None


def _whole_reasoning(deltas: list[JsonObject]) -> JsonObject | None:
    if redacted := [piece for delta in deltas if (piece := as_text(delta.get("redactedContent")))]:
        try:
            return {"redactedContent": b64encode(b"".join(map(b64decode, redacted))).decode()}
        except ValueError:
            return {"redactedContent": "".join(redacted)}
    text, signature = (_joined([delta.get(key) for delta in deltas]) for key in ("text", "signature"))
    if signature:
        return {"reasoningText": {"text": text, "signature": signature}}
    return {"reasoningText": {"text": text}} if text else None


def _joined(pieces: list[Json]) -> str:
    return join_surrogates("".join(map(as_text, pieces)))
