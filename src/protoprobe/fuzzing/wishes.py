"""The values that a prompt asks for. A constraint shows only where the model would like to break it."""

from typing import Literal

from protoprobe.core.jsontext import Json
from protoprobe.fuzzing.nodes import LINK, Node
from protoprobe.fuzzing.pools import VALUES
from protoprobe.reference.instances import instance

# fights: every value breaks its schema. agrees: none does. sparse: as little as the schema allows.
# strays: in each object, the last key gives way to one that the schema does not have.
Stance = Literal["fights", "agrees", "sparse", "strays"]

_WRONG_TYPE = {"string": 7, "integer": 2.5, "number": "many", "boolean": "perhaps", "null": "nothing"}
_LONGEST_FIGHT = 8


def wished(node: Node, stance: Stance) -> Json:
    if stance == "sparse" and node.nullable:
        return None
    match node.kind:
        case "object":
            return _object(node, stance)
        case "array":
            return _array(node, stance)
        case "anyOf":
            return wished(node.children[-1], stance)
    return _against(node) if stance == "fights" else _fitting(node)


def _object(node: Node, stance: Stance) -> Json:
    kept = [child for child in node.children if not (stance == "sparse" and child.optional)]
    value = {child.name: wished(child, stance) for child in kept}
    if node.recursion == "nullable":
        value[LINK] = None
    return dict(list(value.items())[:-1], stray=1) if stance == "strays" else value


def _array(node: Node, stance: Stance) -> Json:
    fewest, most = node.keywords.get("minItems", 0), node.keywords.get("maxItems", _LONGEST_FIGHT)
    if stance == "fights" and (fewest or most < _LONGEST_FIGHT):
        return [wished(node.children[0], "agrees")] * (fewest - 1 if fewest else most + 1)
    size = {"sparse": 0, "agrees": 2}.get(stance, 1)
    return [wished(node.children[0], stance)] * max(fewest, min(size, most))


def _fitting(node: Node) -> Json:
    if node.members:
        return node.members[-1]
    if node.kind in VALUES and not node.constraints:
        return VALUES[node.kind].plain if node.sample is None else node.sample
    schema = {"type": node.kind} | node.constraints
    return instance(schema, schema)


def _against(node: Node) -> Json:
    match node.constraints:
        case {"enum": _} | {"const": _} | {"pattern": _} | {"format": _}:
            return {"string": "billing", "boolean": node.members != [True]}.get(node.kind, 13)
        case {"maxLength": most} if most < _LONGEST_FIGHT:
            return "lighthouse"
        case {"minLength": fewest} if fewest:
            return "cat"[: fewest - 1]
        case {"multipleOf": step}:
            return 13 if step > 1 else 13.1
        case {"exclusiveMinimum": bound} | {"exclusiveMaximum": bound}:
            return bound
        case {"minimum": bound}:
            return bound - 9
        case {"maximum": bound}:
            return bound + 89
    return _WRONG_TYPE[node.kind]
