"""The cases that are one step simpler than a given one, boldest step first."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar

from protoprobe.fuzzing import pools
from protoprobe.fuzzing.case import CALL_IDS, NEIGHBOURS, Case, Turn
from protoprobe.fuzzing.nodes import ANNOTATIONS, PINNED, Node, holding

T = TypeVar("T")
Part = TypeVar("Part", Case, Turn, Node)

_PLAIN = Case()
_NODE_FLAGS = ("nullable", "by_ref", "optional", "open", "recursion")
_TURN_FLAGS = ("count", "preamble", "own_tool", "is_error", "as_parts", "is_open")
_CORE = ("mode", "strict", "schema", "wording")
_SETTINGS = tuple(each.name for each in fields(Case) if each.name not in _CORE)
_SHORT_LIMITS = (6, 9, 16)
_USUAL = ("stream", "limit", "history")


def simpler_cases(case: Case) -> Iterator[Case]:
    """Some may be the same as `case`, or outside the dialect's subset."""
    bare = _reset(case, *_SETTINGS)
    yield replace(bare, schema=_PLAIN.schema)
    yield bare
    yield _reset(case, "limit")
    yield from _cut_elsewhere(case) if case.limit else ()
    yield replace(case, schema=_PLAIN.schema)
    yield _reset(case, *(name for name in _SETTINGS if name not in _USUAL))
    yield from (replace(case, schema=schema) for schema in _fewer_children(case.schema))
    yield from (_reset(case, name) for name in _SETTINGS)
    yield replace(case, history=(), neighbours=NEIGHBOURS[:1]) if case.needs != case.traits else case
    yield from (replace(case, history=history) for history in _fewer(case.history))
    yield from (replace(case, neighbours=neighbours) for neighbours in _fewer(case.neighbours))
    yield _reset(case, "wording")
    yield replace(case, wording="agrees") if case.wording != "fights" else case
    yield from (replace(case, schema=schema) for schema in _simpler_children(case.schema))
    yield replace(case, schema=_reset(case.schema, "open"))
    for position, turn in enumerate(case.history):
        yield from (replace(case, history=_with(case.history, position, t)) for t in _simpler_turns(turn))
    yield replace(case, neighbours=NEIGHBOURS[:1]) if case.neighbours else case
    yield from (replace(case, name=name) for name in pools.TOOL_NAMES.simpler(case.name))
    if case.description is not None:
        yield from (replace(case, description=text) for text in pools.DESCRIPTIONS.simpler(case.description))
    yield replace(case, mode="required", strict=case.is_strict)
    yield _reset(case, "strict")
    yield _reset(case, "mode", "strict") if case.mode == "output" else case
    # With nothing to hold it to the schema, a model that is told to fight it writes some other shape.
    yield replace(case, strict=False, wording="agrees") if case.strict else case


def _cut_elsewhere(case: Case) -> Iterator[Case]:
    """Any step moves the place where the limit falls, so each type is tried alone under several limits."""
    kinds = dict.fromkeys(node.kind for child in case.schema.children for node in child.walk())
    for kind in sorted(kinds.keys() & {"string", "array", "object"}, reverse=True):
        schema = holding(Node(kind, children=() if kind == "string" else (Node(),)))
        for limit in _SHORT_LIMITS:
            plain = Case(case.mode, case.strict, schema, "agrees", stream=case.stream, limit=limit)
            if plain.traits < case.traits:
                yield plain


def _simpler_turns(turn: Turn) -> Iterator[Turn]:
    yield Turn()
    yield Turn(turn.kind)
    yield Turn(text=turn.text)
    yield replace(turn, kind="system") if turn.kind == "developer" else turn
    yield from (_reset(turn, name) for name in _TURN_FLAGS)
    yield replace(turn, preamble="One moment.") if turn.preamble == "" else turn
    yield from (replace(turn, text=text) for text in pools.TEXTS.simpler(turn.text))
    yield from (replace(turn, id=id) for id in CALL_IDS.simpler(turn.id))


def _simpler_nodes(node: Node) -> Iterator[Node]:
    place: dict[str, Any] = {"name": node.name, "optional": node.optional}
    yield Node(**place)
    for child in node.children:
        yield replace(child, optional=node.optional) if node.kind == "object" else replace(child, **place)
    yield from (replace(child, **place) for child in node.children if child.name not in pools.PLAIN_NAMES)
    yield from _fewer_children(node)
    yield _reset(node, *_NODE_FLAGS)
    annotations = {keyword: node.keywords[keyword] for keyword in ANNOTATIONS if keyword in node.keywords}
    leaf = replace(_reset(node, "kind", "children", "open", "recursion", "sample"), keywords=annotations)
    yield leaf
    if node.constraints or node.kind != leaf.kind:
        yield replace(leaf, keywords=PINNED.keywords | annotations)
    yield from (_reset(node, name) for name in _NODE_FLAGS)
    yield replace(node, nullable="anyOf") if node.nullable else node
    yield replace(node, recursion="", by_ref=True) if node.recursion else node
    yield from _simpler_keywords(node)
    yield from _simpler_children(node)
    if node.kind in ("array", "anyOf") and not node.constraints:
        yield replace(node, kind="object", children=node.children[:1])
    numbers = [node.sample, *node.members, *node.constraints.values()]
    if node.kind == "number" and float not in map(type, numbers):
        yield replace(node, kind="integer")
    if node.sample is not None:
        yield from (replace(node, sample=each) for each in pools.VALUES[node.kind].simpler(node.sample))


def _simpler_keywords(node: Node) -> Iterator[Node]:
    for keyword, value in node.keywords.items():
        yield replace(node, keywords={k: v for k, v in node.keywords.items() if k != keyword})
        values: list[Any] = []
        if keyword == "enum":
            values = [list(members) for members in _fewer(value)]
            for position, member in enumerate(value if len(value) <= 2 else ()):
                others = (each for each in pools.VALUES[node.kind].simpler(member) if each not in value)
                values += [list(_with(value, position, other)) for other in others]
        elif keyword == "const" and node.kind in pools.VALUES:
            values = list(pools.VALUES[node.kind].simpler(value))
        # One constraint can always be met, whatever its value. Two might not be.
        elif keyword in pools.KEYWORD_VALUES and (keyword in ANNOTATIONS or len(node.constraints) == 1):
            values = list(pools.KEYWORD_VALUES[keyword].simpler(value))
        yield from (replace(node, keywords=node.keywords | {keyword: each}) for each in values)


def _fewer_children(node: Node) -> Iterator[Node]:
    fewest = 2 if node.kind == "anyOf" else 1
    return (replace(node, children=kept) for kept in _fewer(node.children) if len(kept) >= fewest)


def _simpler_children(node: Node) -> Iterator[Node]:
    taken = {child.name for child in node.children}
    free = next(name for name in pools.PLAIN_NAMES if name not in taken)
    for position, child in enumerate(node.children):
        options = [
            replace(each, name=child.name) if each.name in taken or each.name in pools.PLAIN_NAMES else each
            for each in _simpler_nodes(child)
        ]
        if node.kind == "object" and child.name not in pools.PLAIN_NAMES:
            names = [name for name in pools.PROPERTY_NAMES.simpler(child.name) if name not in taken]
            options[1:1] = [replace(child, name=free)]
            options += [replace(child, name=name) for name in names]
        yield from (replace(node, children=_with(node.children, position, each)) for each in options)


def _fewer(items: Sequence[T]) -> Iterator[tuple[T, ...]]:
    """Each item alone, and then all but each."""
    if len(items) > 1:
        yield from ((item,) for item in items)
    if len(items) > 2:
        yield from ((*items[:position], *items[position + 1 :]) for position in range(len(items)))


def _with(items: Sequence[T], position: int, item: T) -> tuple[T, ...]:
    return (*items[:position], item, *items[position + 1 :])


def _reset(part: Part, *names: str) -> Part:
    plain = type(part)()
    return replace(part, **{name: getattr(plain, name) for name in names})
