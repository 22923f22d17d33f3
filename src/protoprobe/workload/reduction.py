"""A schema with some of its parts left out, and still well-formed, so that what is refused is never our doing."""

import copy
from collections.abc import Collection, Iterator

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.metaschema import Steps, referent, subschemas

DEFINITIONS = ("$defs", "definitions")

_GIVES_A_TYPE = {"type", "$ref", "anyOf", "oneOf", "allOf"}
# A keyword comes after those that it needs: `$ref` after `$defs`, and `required` after `properties`.
_FIRST = ("type", *DEFINITIONS, "properties", "items")


def parts_of(schema: JsonObject) -> list[Steps]:
    """The way to each keyword and each property, in an order in which the schema can be built up."""
    return list(_parts(schema, ()))


def _parts(schema: JsonObject, steps: Steps) -> Iterator[Steps]:
    for keyword in sorted(schema, key=lambda keyword: (*_FIRST, keyword).index(keyword)):
        yield (*steps, keyword)
        if keyword == "properties" and isinstance(schema[keyword], dict):
            for name, member in schema[keyword].items():
                yield (*steps, keyword, name)
                yield from _parts(member, (*steps, keyword, name)) if isinstance(member, dict) else ()
            continue
        inner = [pair for pair in subschemas({keyword: schema[keyword]}) if pair[0]]
        for way, member in inner:
            if len(way) == len(inner[0][0]):
                yield from _parts(member, (*steps, *way))


def value_at(schema: JsonObject, steps: Steps) -> Json:
    value: Json = schema
    for step in steps:
        value = value[step]
    return value


def reduced(schema: JsonObject, removed: Collection[Steps], *, strict: bool) -> JsonObject:
    """`schema` without the `removed` parts. The plainest stand-in fills each gap that would be a fault."""
    result = copy.deepcopy(schema)
    for steps in sorted(removed, key=len, reverse=True):
        del value_at(result, steps[:-1])[steps[-1]]
    for steps, node in list(subschemas(result)):
        original = value_at(schema, steps)
        target = node.get("$ref")
        if isinstance(target, str) and target.startswith("#/") and referent(target, result) is None:
            del node["$ref"]
        if isinstance(node.get("required"), list):
            gone = original.get("properties", {}).keys() - node.get("properties", {}).keys()
            node["required"] = [name for name in node["required"] if name not in gone]
        if lost := original.keys() - node.keys():
            if not node.keys() & _GIVES_A_TYPE:
                node["type"] = _plainest_type(node, is_root=not steps)
                lost |= {"items", "properties", "required", "additionalProperties"}
            node |= {key: value for key, value in wanting(node, strict=strict).items() if key in lost}
    return result


def wanting(node: JsonObject, *, strict: bool) -> JsonObject:
    """The keywords that some providers insist on and that `node` lacks, each with its plainest value."""
    kind, wanted = node.get("type"), JsonObject()
    kinds = kind if isinstance(kind, list) else [kind]
    if not node.keys() & _GIVES_A_TYPE:
        wanted["type"] = _plainest_type(node, is_root=False)
    if "array" in kinds:
        wanted["items"] = {"type": "string"}
    if "object" in kinds:
        wanted["properties"] = {}
        if strict:
            wanted |= {"required": list(node.get("properties", {})), "additionalProperties": False}
    return {keyword: value for keyword, value in wanted.items() if keyword not in node}


def _plainest_type(node: JsonObject, *, is_root: bool) -> str:
    return "object" if is_root or "properties" in node else "array" if "items" in node else "string"
