"""Hypothesis strategies for cases within a dialect's documented subset."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from hypothesis import strategies as st

from protoprobe.core.jsontext import JsonObject
from protoprobe.dialects.subsets import Subset, subset_for
from protoprobe.fuzzing import pools
from protoprobe.fuzzing.case import CALL_IDS, LIMITS, NEIGHBOURS, Case, Turn
from protoprobe.fuzzing.nodes import Node, keywords_within

T = TypeVar("T")

DEEPEST = 5
MOST_NODES = 11  # So that a whole answer fits the token limit.
_LEAVES = ("string",) * 8 + ("integer",) * 4 + ("number",) * 3 + ("boolean", "boolean", "null")
_BRANCHES = ("object",) * 3 + ("array",) * 3 + ("anyOf",)
_WORDINGS = ("fights",) * 11 + ("agrees",) * 5 + ("sparse", "strays", "two calls") * 2 + ("unrelated",)


def cases(dialect: str, forms: Sequence[Case]) -> st.SearchStrategy[Case]:
    """Variations on `forms`, which give the modes that the dialect can express."""
    return st.composite(lambda draw: _Drawer(draw, dialect, forms).case())()


class _Drawer:
    def __init__(self, draw: st.DrawFn, dialect: str, forms: Sequence[Case]) -> None:
        self._draw = draw
        self._form = self._pick(forms)
        self._subset: Subset = subset_for(dialect, strict=self._form.is_strict)
        self._room = self._pick(range(4, MOST_NODES + 1))

    def case(self) -> Case:
        names = [n for n in pools.TOOL_NAMES.members if re.fullmatch(self._subset.tool_name, n, re.ASCII)]
        has_tools = self._form.mode != "output"
        neighbours = [kind for kind in NEIGHBOURS if self._chance(20 if has_tools else 4)]
        return replace(
            self._form,
            schema=self._object(Node("object"), 0),
            wording=self._pick(_WORDINGS),  # type: ignore[arg-type]
            name=self._maybe(45, names, pools.TOOL_NAMES.plain),
            description=self._maybe(25, [None] * 9 + [*pools.DESCRIPTIONS.members], pools.DESCRIPTIONS.plain),
            neighbours=tuple(neighbours),
            comes_first=self._chance(30),
            history=tuple(self._turn() for _ in range(self._pick((0, 0, 0, 1, 1, 2, 3)))),
            stream=self._chance(50),
            limit=self._maybe(15, LIMITS, None),
            parallel=self._maybe(25, (True, False), None),
            thinking=self._maybe(10, (True, True, False), None),
        )

    def _turn(self) -> Turn:
        turn = Turn(
            self._pick(("calls",) * 6 + ("chat", "system", "system", "developer")),
            self._awkward(pools.TEXTS, 55),
        )
        if turn.kind != "calls":
            return turn
        return replace(
            turn,
            count=self._pick((1, 1, 2)),
            preamble=self._maybe(35, ("One moment.", ""), None),
            id=self._awkward(CALL_IDS, 35),
            own_tool=self._chance(40),
            is_error=self._chance(20),
            as_parts=self._chance(15),
            is_open=self._chance(50),
        )

    def _node(self, depth: int) -> Node:
        self._room -= 1
        can_branch = depth < DEEPEST and self._room > 0
        node = Node(self._pick(_BRANCHES if can_branch and self._chance(45) else _LEAVES))
        if node.kind == "object":
            node = self._object(node, depth)
        elif node.kind in _BRANCHES:
            size = 1 if node.kind == "array" else self._pick((2, 2, 3))
            node = replace(node, children=tuple(self._node(depth + 1) for _ in range(size)))
        keywords = self._constraints(node.kind)
        return replace(
            node,
            keywords=keywords | self._annotations(),
            sample=self._awkward(pools.VALUES[node.kind])
            if node.kind in pools.VALUES and not keywords
            else None,
            nullable="" if node.kind == "null" else self._maybe(32, ("type list", "type list", "anyOf"), ""),
            by_ref=self._chance(15),
        )

    def _object(self, node: Node, depth: int) -> Node:
        subset, children = self._subset, list[Node]()
        size = 0 if self._chance(4) else self._pick((1, 2, 2, 3) if depth else (1, 2, 3, 3, 4, 5))
        for plain in pools.PLAIN_NAMES[:size]:
            name = self._maybe(40, pools.PROPERTY_NAMES.members[1:], plain)
            if not children or (self._room > 0 and all(child.name != name for child in children)):
                is_optional = subset.optional_properties and self._chance(25)
                children.append(replace(self._node(depth + 1), name=name, optional=is_optional))
        return replace(
            node,
            children=tuple(children),
            open=subset.open_objects and self._chance(25),
            recursion=self._maybe(12, subset.recursion, "") if depth and subset.recursion else "",
        )

    def _constraints(self, kind: str) -> JsonObject:
        options: list[JsonObject] = []
        if kind in pools.VALUES and self._chance(42):
            members = [self._awkward(pools.VALUES[kind]) for _ in range(self._pick((1, 2, 2, 3, 5)))]
            listed: JsonObject = {"enum": list(dict.fromkeys(members))}
            options = [listed] * 4 + [{"const": members[0]}]
        elif kind in pools.CONSTRAINTS and self._chance(70):
            options = self._pick(pools.CONSTRAINTS[kind])
        elif kind == "boolean" and self._chance(20):
            options = [{"const": False}, {"const": True}]
        return self._pick([each for each in options if keywords_within(each, self._subset)] or [{}])

    def _annotations(self) -> JsonObject:
        described = {"description": self._awkward(pools.DESCRIPTIONS)} if self._chance(15) else {}
        return described | ({"title": "Title"} if self._chance(6) else {})

    def _awkward(self, pool: pools.Pool, percent: int = 75) -> Any:
        return self._maybe(percent, pool.members[1:], pool.plain)

    def _maybe(self, percent: int, options: Sequence[Any], otherwise: Any) -> Any:
        return self._pick(options) if self._chance(percent) else otherwise

    def _chance(self, percent: int) -> bool:
        return self._pick(range(100)) >= 100 - percent

    def _pick(self, options: Sequence[T]) -> T:
        return options[self._draw(_positions(len(options)))]


@cache
def _positions(size: int) -> st.SearchStrategy[int]:
    return st.integers(0, size - 1)
