"""Joining a stream's deltas into the message that an unstreamed reply would hold."""

from dataclasses import dataclass, field

from protoprobe.core.jsontext import Json, JsonObject, dumps
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, join_surrogates

# In pieces of provider extensions such as `reasoning_details`, these grow and the rest only repeat.
_GROWING_KEYS = ("text", "summary", "signature", "data")


@dataclass(slots=True)
class StreamedCall:
    """The deltas of one call, each with its event's number."""

    index: int | None
    deltas: list[tuple[int, JsonObject]] = field(default_factory=list)
    id: str = ""

    def pieces(self, key: str) -> list[tuple[int, Json]]:
        """The values of one of `function`'s keys, blanks left out."""
        values = ((number, as_object(delta.get("function")).get(key)) for number, delta in self.deltas)
        return [(number, value) for number, value in values if value not in (None, "")]

    def joined(self) -> JsonObject:
        call: JsonObject = {}
        for _, delta in reversed(self.deltas):
            call |= {key: value for key, value in delta.items() if value and key != "index"}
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
        if not (entries := delta.get("tool_calls")):
            continue
        for entry in as_objects(entries):
            index, id = as_int(entry.get("index")), as_text(entry.get("id"))
            call = latest.get(index)
            is_named = bool(as_object(entry.get("function")).get("name"))
            if call is None or (is_named and id and call.id and id != call.id):
                call = latest[index] = StreamedCall(index)
                calls.append(call)
            call.id = call.id or id
            call.deltas.append((number, entry))
    return sorted(calls, key=lambda call: call.index or 0)


def join_message(deltas: list[tuple[int, JsonObject]], calls: list[StreamedCall]) -> JsonObject:
    values: dict[str, list[Json]] = {}
    for _, delta in deltas:
        for key, value in delta.items():
            if value is not None:
                values.setdefault(key, []).append(value)
    for structural in ("role", "tool_calls", "index"):
        values.pop(structural, None)
    message = {"role": "assistant", "content": None} | {key: _join(seen) for key, seen in values.items()}
    if calls:
        message["tool_calls"] = [call.joined() for call in calls]
    return message


def _join(values: list[Json]) -> Json:
    if all(type(value) is str for value in values):
        return join_surrogates("".join(values))
    if any(type(value) is list for value in values):
        return _join_parts([part for value in values for part in _as_parts(value)])
    return values[-1]


def _as_parts(value: Json) -> list[Json]:
    if type(value) is list:
        return value
    return [{"type": "text", "text": value}] if value else []


def _join_parts(parts: list[Json]) -> list[Json]:
    joined: list[Json] = []
    for part in parts:
        last = as_object(joined[-1]) if joined else {}
        if "index" in as_object(part) and all(part.get(key) == last.get(key) for key in ("index", "type")):
            grown = {key: as_text(last.get(key)) + as_text(part[key]) for key in _GROWING_KEYS if key in part}
            joined[-1] = last | part | grown
        else:
            joined.append(part)
    return joined
