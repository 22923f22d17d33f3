"""What a body says that the neutral request does not, found with no knowledge of the dialect.

A piece is lost if the dialect reads the same request whatever the piece holds.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.request import Assistant, Request
from protoprobe.dialects.base import Dialect

# These say what a piece is, not what it holds.
_LABELS = ("type", "role")
# Only schemas and arguments lie deeper than this, and they are carried whole.
_DEEPEST = 8
_MOST_SHAPES = 10_000

_Shape = tuple[str, ...]


@dataclass
class Losses:
    content: set[str] = field(default_factory=set)  # Such as an image: without it, this is another request.
    fields: set[str] = field(default_factory=set)  # Such as a sampling setting.


class LossFinder:
    """Remembers the shapes that are carried, so that a long conversation is not read once for each piece."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._carried: set[_Shape] = set()

    def losses(self, url: str, body: JsonObject, request: Request) -> Losses:
        whole, found, lost = _without_echoes(request), Losses(), set[_Shape]()
        carried_whole, own_turns = _carried_whole(request), _own_turns(request)

        def makes_no_difference(holder: Json, key: str | int, stand_in: Json) -> bool:
            kept, holder[key] = holder[key], stand_in
            try:
                return _without_echoes(self._dialect.read_request(url, body)) == whole
            finally:
                holder[key] = kept

        def is_lost(holder: Json, key: str | int, shape: _Shape) -> bool:
            if shape not in self._carried and shape not in lost:
                # A part is not taken out, since that would take away a message that holds nothing else.
                stand_ins = [_altered(holder[key]), *([] if type(key) is int else [None])]
                if all(makes_no_difference(holder, key, stand_in) for stand_in in stand_ins):
                    lost.add(shape)
                elif len(self._carried) < _MOST_SHAPES:
                    self._carried.add(shape)
            return shape in lost

        def visit(holder: Json, way: _Shape, in_own_turn: bool) -> None:
            for key, value in _members(holder):
                name = key if isinstance(key, str) else _kind(value)
                is_own = in_own_turn or id(value) in own_turns
                if (
                    not _holds_parts(key, value)
                    and _has_a_payload(value)
                    and is_lost(holder, key, (*way, name))
                ):
                    # A part, or a list that a message carries beside its text.
                    if (
                        way
                        and not is_own
                        and (type(key) is int or (type(value) is list and "role" in holder))
                    ):
                        found.content.add(f"{name[:40]} in {way[-1][:40]}")
                    else:
                        found.fields.add(name[:40])
                elif len(way) < _DEEPEST and id(value) not in carried_whole:
                    visit(value, (*way, name), is_own)

        visit(body, (), False)
        return found


def _members(holder: Json) -> Iterator[tuple[str | int, Json]]:
    if type(holder) is dict:
        yield from [(key, value) for key, value in holder.items() if key not in _LABELS]
    elif type(holder) is list:
        yield from ((position, item) for position, item in enumerate(holder) if type(item) is dict)


def _holds_parts(key: str | int, value: Json) -> bool:
    """A message or a list of parts, which is judged by what it holds, so that a loss gets its right name."""
    if type(key) is int:
        return "role" in value
    return type(value) is list and any(type(item) is dict and _is_a_part(item) for item in value)


def _is_a_part(item: JsonObject) -> bool:
    return not item.keys().isdisjoint(_LABELS) or any(
        type(member) in (dict, list) for member in item.values()
    )


def _kind(part: JsonObject) -> str:
    label = part.get("type") or part.get("role")
    return label if type(label) is str else "+".join(part)


def _has_a_payload(value: Json) -> bool:
    if type(value) is dict:
        return any(_has_a_payload(member) for key, member in value.items() if key not in _LABELS)
    return any(map(_has_a_payload, value)) if type(value) is list else value not in (None, "")


def _altered(value: Json, depth: int = _DEEPEST) -> Json:
    if type(value) is dict and depth:
        return {key: each if key in _LABELS else _altered(each, depth - 1) for key, each in value.items()}
    if type(value) is list and depth:
        return [_altered(item, depth - 1) for item in value]
    if type(value) is str:
        return f"{value}~"
    return not value if type(value) is bool else value + 1 if type(value) in (int, float) else value


def _carried_whole(request: Request) -> set[int]:
    turns = (message for message in request.messages if isinstance(message, Assistant))
    arguments = (call.arguments for turn in turns for call in turn.calls)
    schemas = (tool.parameters for tool in request.tools)
    return set(map(id, [*arguments, *schemas, request.output and request.output.schema]))


def _own_turns(request: Request) -> set[int]:
    """The model's earlier turns. What they hold besides text and calls is its provider's private state."""
    wires = (m.echo.wire for m in request.messages if isinstance(m, Assistant) and m.echo)
    return {id(item) for wire in wires for item in (wire if type(wire) is list else [wire])}


def _without_echoes(request: Request) -> Request:
    messages = [replace(m, echo=None) if isinstance(m, Assistant) else m for m in request.messages]
    return replace(request, messages=messages)
