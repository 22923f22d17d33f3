"""Finding what it is about a tool that a provider refuses."""

import copy
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from protoprobe.core.jsontext import JsonObject, excerpt
from protoprobe.core.metaschema import Steps, pointer, subschemas
from protoprobe.core.request import Tool
from protoprobe.probing.values import closed_object
from protoprobe.workload.reduction import DEFINITIONS, parts_of, reduced, value_at, wanting

MOST_CAUSES = 6
_PROPERTIES = {"word": {"type": "string"}}
PLAIN = Tool("echo", "Echo a word.", {"type": "object", "properties": _PROPERTIES})
_STRICT = replace(PLAIN, parameters=closed_object(_PROPERTIES), strict=True)

IsRefused = Callable[[Sequence[Tool]], bool]


@dataclass(frozen=True)
class Cause:
    keyword: str
    description: str


def causes_of_refusal(tool: Tool, is_refused: IsRefused) -> list[Cause]:
    """Why `tool`, which is refused, is so. Each cause takes about log2(keywords) requests."""
    if is_refused([PLAIN]):
        return [Cause("tools", "even the plainest tool is refused")]
    causes = []
    if is_refused([replace(PLAIN, name=tool.name)]):
        causes.append(Cause("name", "its name"))
    if is_refused([replace(PLAIN, description=tool.description)]):
        size = f"{len(tool.description):,} characters" if tool.description else "it has none"
        causes.append(Cause("description", f"its description ({size})"))
    strict = tool.strict and not is_refused([_STRICT])
    if tool.strict and not strict:
        causes.append(Cause("strict", "strict mode"))

    def refuses(schema: JsonObject | None) -> bool:
        return is_refused([replace(PLAIN, parameters=schema, strict=strict)])

    if refuses(tool.parameters):
        causes += _schema_causes(tool.parameters, refuses, strict=strict)
        if strict and not is_refused([replace(PLAIN, parameters=tool.parameters)]):
            causes[-1] = replace(causes[-1], description=f"{causes[-1].description}, in strict mode only")
    return causes or [Cause("size", "its parts in combination, as each is accepted by itself")]


def cause_in_list(tools: Sequence[Tool], is_refused: IsRefused) -> Cause:
    """Why `tools`, which are refused together, are so."""
    accepted = bisect_left(range(1, len(tools)), True, key=lambda count: is_refused(tools[:count]))
    last = tools[accepted]
    if is_refused([last]):
        return Cause(last.name, f"{last.name}, which is refused alone too")
    if is_refused([replace(PLAIN, name=f"echo_{number}") for number in range(accepted + 1)]):
        return Cause("count", f"their number: {accepted} tools are accepted and {accepted + 1} are not")
    return Cause("size", f"{last.name} on top of the {accepted} before it, though it is accepted alone")


def _schema_causes(
    schema: JsonObject | None, refuses: Callable[[JsonObject | None], bool], *, strict: bool
) -> Iterator[Cause]:
    """Build the schema up part by part to the first that is refused, set that one aside, and go on."""
    if not schema:
        yield Cause("parameters", "its lack of a schema" if schema is None else "its empty schema")
        return
    parts, aside = parts_of(schema), list[Steps]()

    def without(removed: Sequence[Steps]) -> JsonObject:
        return reduced(schema, {*aside, *removed}, strict=strict)

    # Some providers refuse an object with no properties, so the search starts from the first one.
    start = next((position + 1 for position, part in enumerate(parts) if _is_property(schema, part)), 0)
    low = 0 if refuses(without(parts[start:])) else start
    if not start and refuses(without(parts)):
        yield Cause("properties", "the lack of any property at #")
        return
    for _ in range(MOST_CAUSES):
        found = bisect_left(range(len(parts) - 1), True, low, key=lambda n: refuses(without(parts[n + 1 :])))
        part, later = parts[found], parts[found + 1 :]
        cause = _missing_keyword(without(later), schema, part, refuses, strict=strict)
        # `required` speaks of the other properties, so it cannot be tried without them.
        others = [] if cause or part[-1] == "required" else _other_properties(schema, parts[:found], part)
        if others and not refuses(without([*later, *others])):
            yield Cause("size", f"the size of its schema, which is accepted only up to {pointer(part)}")
            return
        yield cause or _named(schema, part)
        aside.append(part)
        low = found + 1
        if low >= len(parts) or not refuses(without(())):
            return
    yield Cause("…", "more besides")


def _other_properties(schema: JsonObject, parts: list[Steps], part: Steps) -> list[Steps]:
    """The properties that are neither on the way to `part` nor in a definition that it may refer to."""
    apart = (other for other in parts if other != part[: len(other)] and other[0] not in DEFINITIONS)
    return [other for other in apart if _is_property(schema, other)]


def _is_property(schema: JsonObject, part: Steps) -> bool:
    return part[-2:-1] == ("properties",) and all(steps != part[:-1] for steps, _ in subschemas(schema))


def _missing_keyword(
    refused: JsonObject,
    schema: JsonObject,
    part: Steps,
    refuses: Callable[[JsonObject | None], bool],
    *,
    strict: bool,
) -> Cause | None:
    """The cause, where it is not what `part` says but what the schema around it leaves unsaid."""
    holder = part[:-2] if _is_property(schema, part) else part[:-1]
    for steps, node in [(steps, node) for steps, node in subschemas(refused) if steps in (holder, part)]:
        wanted = wanting(node, strict=strict)
        for keywords in [*([keyword] for keyword in wanted), *([list(wanted)] if len(wanted) > 1 else [])]:
            node |= {keyword: wanted[keyword] for keyword in keywords}
            is_mended = not refuses(copy.deepcopy(refused))
            for keyword in keywords:
                del node[keyword]
            if is_mended:
                return Cause(keywords[0], f"the lack of `{'` and `'.join(keywords)}` at {pointer(steps)}")
    return None


def _named(schema: JsonObject, part: Steps) -> Cause:
    if _is_property(schema, part):
        return Cause("properties", f"the property {excerpt(part[-1], 80)} at {pointer(part)}")
    value = excerpt(value_at(schema, part), 60)
    return Cause(str(part[-1]), f"the keyword `{part[-1]}` at {pointer(part[:-1])} (with the value {value})")
