"""The interactions of a YAML cassette, each with the line on which it starts.

They are built from the parser's events. A loader would recurse on any depth, expand aliases without limit,
refuse Ruby's `!binary`, and lose the whole cassette to damage at its end.
"""

import base64
from collections.abc import Iterator

import yaml

from protoprobe.core.jsontext import Json
from protoprobe.recordings.entries import Unusable
from protoprobe.recordings.flavours import CASSETTE_KEYS

DEEPEST = 200
LARGEST_EXPANSION = 16 * 2**20  # What aliases may add, in characters.

_STANDARD = "tag:yaml.org,2002:"
_TYPED_TAGS = {_STANDARD + name for name in ("null", "bool", "int", "float")}
_BINARY_TAGS = {_STANDARD + "binary", "!binary"}
_PLAIN_TAGS = {None, "!"} | {
    _STANDARD + name
    for name in ("str", "seq", "map", "timestamp", "python/str", "python/unicode", "python/tuple")
}
_KNOWN_TAGS = _TYPED_TAGS | _BINARY_TAGS | _PLAIN_TAGS


def cassette_values(text: str) -> Iterator[tuple[int, Json | Unusable]]:
    builder = _Builder(text)
    try:
        yield from builder.interactions()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else builder.line
        yield line, Unusable(f"not YAML from here on: {error.problem}")
    except (yaml.YAMLError, UnicodeError):
        yield builder.line, Unusable("not YAML text in UTF-8 from here on")
    except Unusable as error:
        yield builder.line, error


class _Builder:
    def __init__(self, text: str) -> None:
        self.line = 1
        self._events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self._scalars = yaml.SafeLoader("")
        self._anchors: dict[str | None, tuple[Json, int]] = {}
        self._size = 0
        self._largest = 2 * len(text) + LARGEST_EXPANSION

    def interactions(self) -> Iterator[tuple[int, Json]]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield from self._document(next(self._events))

    def _document(self, root: yaml.Event) -> Iterator[tuple[int, Json]]:
        is_cassette = False
        for key in self._children() if isinstance(root, yaml.MappingStartEvent) else ():
            name, value = self._value(key, 1), next(self._events)
            if name in CASSETTE_KEYS and isinstance(value, yaml.SequenceStartEvent):
                is_cassette = True
                for item in self._children():
                    yield self.line, {name: self._value(item, 2)}
            else:
                self._value(value, 1)
        if not is_cassette:
            raise Unusable(f"YAML, but not a cassette: it has no list of {' or '.join(CASSETTE_KEYS)}")

    def _children(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            self.line = event.start_mark.line + 1 if event.start_mark else self.line
            yield event

    def _value(self, event: Json, depth: int) -> Json:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor)
        if depth > DEEPEST:
            raise Unusable(f"nested more than {DEEPEST} deep")
        if event.tag not in _KNOWN_TAGS:
            raise Unusable(f"the tag {event.tag[:80]} asks for an object, and only plain data is read")
        size_before = self._size
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = self._scalar(event)
        else:
            value = [self._value(child, depth + 1) for child in self._children()]
            if isinstance(event, yaml.MappingStartEvent):
                value = dict(zip(map(str, value[::2]), value[1::2], strict=True))
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
        return value

    def _alias(self, anchor: str | None) -> Json:
        if anchor not in self._anchors:
            raise Unusable("an alias to an anchor that is missing, or that holds the alias itself")
        value, size = self._anchors[anchor]
        self._size += size
        if self._size > self._largest:
            raise Unusable(f"aliases add more than {LARGEST_EXPANSION >> 20} MiB")
        return value

    def _scalar(self, event: yaml.ScalarEvent) -> Json:
        tag = event.tag or self._scalars.resolve(yaml.ScalarNode, event.value, event.implicit)
        try:
            if tag in _BINARY_TAGS:
                return base64.b64decode(event.value)
            if tag in _TYPED_TAGS:
                return self._scalars.yaml_constructors[tag](self._scalars, yaml.ScalarNode(tag, event.value))
        except (ValueError, LookupError):
            raise Unusable(f"a value that is not a valid {tag.removeprefix(_STANDARD)}") from None
        return event.value
