"""Joining a stream's deltas into the message that an unstreamed reply would hold."""

from collections import defaultdict
from dataclasses import dataclass, field

from protoprobe.core.jsontext import Json, JsonObject, dumps
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, join_surrogates

# In pieces of provider extensions such as `reasoning_details`, these grow and the rest only repeat.
_GROWING_KEYS = ("text", "summary", "signature", "data")
# Likewise in `audio`, a custom tool's call and the older `function_call`.
_GROWING_FIELDS = ("transcript", "data", "input", "arguments")


@dataclass(slots=True)
class StreamedCall:
    """The deltas of one call, each with its event's number."""

    index: int | None
    deltas: list[tuple[int, JsonObject]] = field(default_factory=list)
    id: str = ""
    _pieces: dict[str, list[tuple[int, Json]]] = field(default_factory=dict)

    @property
    def is_custom(self) -> bool:
        return self.deltas[0][1].get("type") == "custom"

    def add(self, number: int, delta: JsonObject) -> None:
        self.deltas.append((number, delta))
        for key, value in as_object(delta.get("function")).items():
            if value is not None and value != "":
                self._pieces.setdefault(key, []).append((number, value))

    def pieces(self, key: str) -> list[tuple[int, Json]]:
        """The values of one of `function`'s keys, blanks left out."""
        return self._pieces.get(key, [])

    def joined(self) -> JsonObject:
        call: JsonObject = {}
        for _, delta in reversed(self.deltas):
            call |= {key: value for key, value in delta.items() if value and key != "index"}
        if self.is_custom:
            return call | {
                "custom": _join_fields([as_object(delta.get("custom")) for _, delta in self.deltas])
            }
        names = [as_text(name) for _, name in self.pieces("name")]
        arguments = (piece if type(piece) is str else dumps(piece) for _, piece in self.pieces("arguments"))
        # A repeated name is read once, so that its rule is the only one to fire.
        function = {"name": "".join(dict.fromkeys(names)), "arguments": join_surrogates("".join(arguments))}
        return call | {"function": function}


def group_calls(deltas: list[tuple[int, JsonObject]]) -> list[StreamedCall]:
    """Group by index, but take a named delta with a new id as a new call even on a used index."""
    calls: list[StreamedCall] = []
    latest: dict[int | None, StreamedCall] = {}
    for number, delta in deltas:
        for entry in as_objects(delta.get("tool_calls")):
            index, id = _index_of(entry), as_text(entry.get("id"))
            call = latest.get(index)
            is_named = bool(as_object(entry.get("function")).get("name"))
            if call is None or (is_named and id and call.id and id != call.id):
                call = latest[index] = StreamedCall(index)
                calls.append(call)
            call.id = call.id or id
            call.add(number, entry)
    return sorted(calls, key=lambda call: call.index or 0)


def _index_of(entry: JsonObject) -> int | None:
    """Like the SDK, we take digits in quotes for a number."""
    index = entry.get("index")
    return int(index) if type(index) is str and index.isdecimal() and len(index) < 10 else as_int(index)


def join_message(deltas: list[tuple[int, JsonObject]], calls: list[StreamedCall]) -> JsonObject:
    values: dict[str, list[Json]] = defaultdict(list)
    for _, delta in deltas:
        for key, value in delta.items():
            if value is not None:
                values[key].append(value)
    for structural in ("role", "tool_calls", "index"):
        values.pop(structural, None)
    message = {"role": "assistant", "content": None} | {key: _join(seen) for key, seen in values.items()}
    if calls:
        message["tool_calls"] = [call.joined() for call in calls]
    return message


def _join(values: list[Json]) -> Json:
    kinds = set(map(type, values))
    if kinds == {str}:
        return join_surrogates("".join(values))
    if kinds == {dict}:
        return _join_fields(values)
    if list in kinds:
        return _join_parts([part for value in values for part in _as_parts(value)])
    return values[-1]


def _join_fields(pieces: list[JsonObject]) -> JsonObject:
    joined = {key: value for piece in pieces for key, value in piece.items() if value not in (None, "")}
    growing = (key for key in _GROWING_FIELDS if type(joined.get(key)) is str)
    return joined | {key: join_surrogates("".join(as_text(p.get(key)) for p in pieces)) for key in growing}


def _as_parts(value: Json) -> list[Json]:
    if type(value) is list:
        return value
    return [{"type": "text", "text": value}] if value else []


def _join_parts(parts: list[Json]) -> list[Json]:
    runs: list[list[Json]] = []
    for part in parts:
        last = as_object(runs[-1][-1]) if runs else {}
        if last and "index" in as_object(part) and all(part.get(k) == last.get(k) for k in ("index", "type")):
            runs[-1].append(part)
        else:
            runs.append([part])
    return [_join_run(run) if len(run) > 1 else run[0] for run in runs]


def _join_run(parts: list[JsonObject]) -> JsonObject:
    joined = {key: value for part in parts for key, value in part.items()}
    growing = (key for key in _GROWING_KEYS if any(key in part for part in parts[1:]))
    return joined | {key: "".join(as_text(part.get(key)) for part in parts) for key in growing}
