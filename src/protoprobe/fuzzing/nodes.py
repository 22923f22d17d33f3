"""A schema as a tree that stays valid however it is pruned."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.dialects.subsets import Recursion, Subset
from protoprobe.fuzzing.pools import KEYWORD_VALUES, PLAIN_NAMES, PROPERTY_NAMES, TEXTS, VALUES

ANNOTATIONS = ("description", "title")
LINK = "next"  # The property by which a recursive object holds another.
_NULL = {"type": "null"}
# A plain object and a plain integer add no trait to nesting and to being numeric, which others share.
_KIND_TRAITS = {"string": [], "object": [], "integer": ["numeric"], "number": ["numeric", "number"]}


@dataclass(frozen=True)
class Node:
    kind: str = "string"  # A JSON type, or `anyOf`.
    name: str = PLAIN_NAMES[0]  # It counts only in an object.
    keywords: JsonObject = field(default_factory=dict)
    children: tuple["Node", ...] = ()  # Properties, branches, or the one schema of an array's items.
    nullable: Literal["", "type list", "anyOf"] = ""
    by_ref: bool = False
    optional: bool = False
    open: bool = False
    recursion: Recursion = ""
    sample: Json = None  # What the prompt asks for, where no keyword decides that.

    @property
    def constraints(self) -> JsonObject:
        return {keyword: value for keyword, value in self.keywords.items() if keyword not in ANNOTATIONS}

    @property
    def members(self) -> list[Json]:
        return [self.keywords["const"]] if "const" in self.keywords else self.keywords.get("enum", [])

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def holding(*properties: Node) -> Node:
    return Node("object", children=properties)


# No model guesses this value, so a reply that has it was held to the schema.
PINNED = Node(keywords={"enum": [TEXTS.plain]})


def schema_of(root: Node) -> JsonObject:
    definitions: JsonObject = {}
    schema = _bare(root, definitions, "")
    return schema | {"$defs": definitions} if definitions else schema


def _written(node: Node, definitions: JsonObject) -> JsonObject:
    is_defined = node.by_ref or node.recursion
    name = f"Part{len(definitions) + 1}"
    if is_defined:
        definitions[name] = {}  # Taken now, since the children name theirs first.
    schema = _bare(node, definitions, name)
    is_listed = node.nullable == "type list" and "type" in schema and "const" not in schema
    if is_listed:
        schema["type"] = [node.kind, "null"]
        schema |= {"enum": [*node.members, None]} if node.members else {}
    if is_defined:
        definitions[name], schema = schema, {"$ref": f"#/$defs/{name}"}
    return {"anyOf": [schema, _NULL]} if node.nullable and not is_listed else schema


def _bare(node: Node, definitions: JsonObject, own_name: str) -> JsonObject:
    parts = [_written(child, definitions) for child in node.children]
    if node.kind == "anyOf":
        return {"anyOf": parts} | node.keywords
    schema: JsonObject = {"type": node.kind}
    if node.kind == "array":
        schema["items"] = parts[0]
    elif node.kind == "object":
        schema["properties"] = {child.name: part for child, part in zip(node.children, parts, strict=True)}
        schema["required"] = [child.name for child in node.children if not child.optional]
        itself = {"$ref": f"#/$defs/{own_name}"}
        if node.recursion == "nullable":
            schema["properties"][LINK] = {"anyOf": [itself, _NULL]}
            schema["required"].append(LINK)
        elif node.recursion:
            schema["properties"][LINK] = itself
        schema |= {} if node.open else {"additionalProperties": False}
    return schema | node.keywords


def keywords_within(keywords: JsonObject, subset: Subset) -> bool:
    members = [keywords.get("const"), *keywords.get("enum", [])]
    return (
        keywords.keys() <= subset.keywords
        and ("format" not in keywords or keywords["format"] in subset.formats)
        and keywords.get("minItems", 0) <= subset.largest_min_items
        and (subset.keeps_case or all(m == m.lower() for m in members if isinstance(m, str)))
    )


def is_within(root: Node, subset: Subset) -> bool:
    return all(
        keywords_within(node.keywords, subset)
        and (subset.optional_properties or not node.optional)
        and (subset.open_objects or not node.open)
        and node.recursion in ("", *subset.recursion)
        for node in root.walk()
    )


def traits_of(node: Node, depth: int = 0) -> set[str]:
    """How the schema differs from an object with one string in it."""
    traits = set(_KIND_TRAITS.get(node.kind, [node.kind])) | node.keywords.keys()
    for keyword in node.keywords.keys() & KEYWORD_VALUES.keys():
        traits |= KEYWORD_VALUES[keyword].traits(keyword, node.keywords[keyword])
    for value in node.members or ([] if node.sample is None else [node.sample]):
        traits |= VALUES[node.kind].traits("value", value) if node.kind in VALUES else set()
    is_object = node.kind == "object"
    signs = {
        f"depth {depth}": depth > 1,
        "nullable": node.nullable,
        "type list": node.nullable == "type list",
        "$ref": node.by_ref or node.recursion,
        "recursion": node.recursion,
        "optional property": node.optional,
        "open object": node.open,
        "several members": len(node.members) > 1,
        "no properties": is_object and not node.children,
        "several properties": is_object and len(node.children) > 1,
    }
    traits |= {trait for trait, holds in signs.items() if holds}
    for child in node.children:
        traits |= traits_of(child, depth + 1)
        traits |= PROPERTY_NAMES.traits("property name", child.name) if is_object else set()
    return traits
