"""YAML in which a value means what it would in JSON.

YAML 1.1, which PyYAML follows, reads `no` as false, `09:30` as 570 and `2027-01-06` as a date, and lets a
repeated key replace the first. So PyYAML only parses here, and the values are built from its events.
"""

import base64
import math
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from protoprobe.core.jsontext import Json

DEEPEST = 200
# How much aliases may add to a document, in characters.
LARGEST_EXPANSION = 16 * 2**20

_WORDS = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("null", "Null", "NULL", "~", "")),
}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,400})(?P<inexact>(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)")
_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", f"{_TAG}str", f"{_TAG}python/unicode", f"{_TAG}python/str")
_PLAIN_TAGS = tuple(
    f"{_TAG}{kind}" for kind in ("int", "float", "bool", "null", "map", "seq", "python/tuple")
)
_MERGE = object()


class YamlError(yaml.YAMLError, ValueError):
    """The message is one line, and starts with the place."""


@dataclass(slots=True)
class _Node:
    value: Json
    size: int
    anchor: str | None = None
    key: Any = None  # In a mapping, the key that awaits its value.
    merged: list[dict[str, Json]] = field(default_factory=list)


def load_yaml(text: str) -> Json:
    """The one document in `text`, as plain data: no tag builds an object. `!!binary` gives bytes."""
    builder = _Builder()
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            try:
                builder.take(event)
            except ValueError as error:
                line = event.start_mark.line + 1 if event.start_mark else 1
                raise YamlError(f"line {line}: {error}") from None
    except yaml.MarkedYAMLError as error:
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if (mark := error.problem_mark) else ""
        raise YamlError(f"{place}not YAML: {error.problem} {error.context or ''}".rstrip()) from None
    except yaml.reader.ReaderError as error:
        raise YamlError(f"position {error.position}: not YAML: {error.reason}") from None
    return builder.documents[0] if builder.documents else None


class _Builder:
    def __init__(self) -> None:
        self.documents: list[Json] = []
        self._open: list[_Node] = []
        self._anchors: dict[str | None, _Node] = {}
        self._expansion = 0

    def take(self, event: Any) -> None:
        if isinstance(event, yaml.ScalarEvent):
            self._add(_Node(self._scalar(event), len(event.value) + 8, event.anchor))
        elif isinstance(event, yaml.CollectionStartEvent):
            _check_tag(event.tag)
            if len(self._open) >= DEEPEST:
                raise ValueError(f"nested more than {DEEPEST} deep")
            self._open.append(_Node({} if isinstance(event, yaml.MappingStartEvent) else [], 8, event.anchor))
        elif isinstance(event, yaml.CollectionEndEvent):
            node = self._open.pop()
            for inherited in node.merged:
                node.value = inherited | node.value
            self._add(node)
        elif isinstance(event, yaml.AliasEvent):
            self._add(self._aliased(event.anchor))

    def _scalar(self, event: Any) -> Json:
        text, is_plain = event.value, not (event.style or event.tag)
        if self._open and isinstance(self._open[-1].value, dict) and self._open[-1].key is None:
            return _MERGE if is_plain and text == "<<" else text  # As in JSON, a key is always text.
        if event.tag in (f"{_TAG}binary", "!binary"):  # The second is Ruby's.
            return base64.b64decode(text)
        if event.tag in _TEXT_TAGS or (event.style and not event.tag):
            return text
        _check_tag(event.tag)
        if not (number := _NUMBER.fullmatch(text)):
            return _WORDS.get(text, text)
        if not number["inexact"]:
            return int(text)
        return float(text) if math.isfinite(float(text)) else text

    def _aliased(self, anchor: str | None) -> _Node:
        if anchor not in self._anchors:
            raise ValueError(f"*{anchor} names no value that is complete before it")
        target = self._anchors[anchor]
        self._expansion += target.size
        if self._expansion > LARGEST_EXPANSION:
            raise ValueError(f"its aliases expand to more than {LARGEST_EXPANSION >> 20} MiB")
        return _Node(target.value, target.size)

    def _add(self, node: _Node) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node
        if not self._open:
            self.documents += [] if node.value is None else [node.value]
            if len(self.documents) > 1:
                raise ValueError("a second document ends here; keep to one a file, with no `---` between")
            return
        parent = self._open[-1]
        parent.size += node.size
        if isinstance(parent.value, list):
            parent.value.append(node.value)
        elif parent.key is None:
            parent.key = _new_key(node.value, parent.value)
        else:
            key, parent.key = parent.key, None
            if key is _MERGE:
                parent.merged += _mappings(node.value)
            else:
                parent.value[key] = node.value


def _check_tag(tag: str | None) -> None:
    if tag and tag not in _PLAIN_TAGS:
        raise ValueError(f"the tag {tag.replace(_TAG, '!!')} is not plain data")


def _new_key(key: Json, mapping: dict[str, Json]) -> Json:
    if key is not _MERGE and not isinstance(key, str):
        raise ValueError("a key must be text; quote a value that starts with {{ or holds `: `")
    if key in mapping:
        raise ValueError(f"the key {key!r} appears twice")
    return key


def _mappings(value: Json) -> list[dict[str, Json]]:
    members = value if isinstance(value, list) else [value]
    if not all(isinstance(member, dict) for member in members):
        raise ValueError("`<<` merges only mappings")
    return members
