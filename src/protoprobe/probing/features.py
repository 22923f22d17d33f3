"""The optional features of a request: a provider may refuse these and still be a good citizen."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from protoprobe.core.request import Request, Tool

PLAINEST_SCHEMA = {"type": "object", "properties": {"word": {"type": "string"}}}


def simplifications(request: Request, without: dict[str, Any]) -> Iterator[tuple[str, Request]]:
    """`request` less each optional feature in turn, and then less all of them, with what was left out.

    `without` is the probe's own way to take out the thing that it tests.
    """
    removals = ({"the feature under test": without} if without else {}) | _removals(request)
    for feature, changes in removals.items():
        yield feature, replace(request, **changes)
    if len(removals) > 1:
        everything = {
            field: value for changes in reversed(removals.values()) for field, value in changes.items()
        }
        yield " with ".join(removals), replace(request, **everything)


def _removals(request: Request) -> dict[str, dict[str, Any]]:
    removals: dict[str, dict[str, Any]] = {}
    if choice := request.tool_choice:
        removals["a named choice" if isinstance(choice, Tool) else f"the choice {choice!r}"] = {
            "tool_choice": None
        }
    if request.parallel is not None:
        removals["the parallel switch"] = {"parallel": None}
    if any(tool.strict for tool in request.tools):
        removals["a strict tool"] = {"tools": [replace(tool, strict=False) for tool in request.tools]}
    if any(tool.parameters != PLAINEST_SCHEMA for tool in request.tools):
        plain = [replace(tool, parameters=PLAINEST_SCHEMA, strict=False) for tool in request.tools]
        removals["a tool's schema"] = {"tools": plain}
    if request.output:
        removals["an output schema" if request.output.schema else "JSON mode"] = {"output": None}
    if request.thinking is not None:
        removals["the thinking switch"] = {"thinking": None}
    if request.temperature is not None:
        removals["a temperature"] = {"temperature": None}
    if request.stream:
        removals["streaming"] = {"stream": False}
    return removals
