"""The part of JSON Schema that each dialect's owner documents for strict tools and output schemas."""

import math
from dataclasses import dataclass, replace
from typing import Literal

Recursion = Literal["", "nullable", "optional"]


@dataclass(frozen=True, kw_only=True)
class Subset:
    """Every subset also has the types, `properties`, `required`, `items`, `anyOf` and local `$ref`."""

    keywords: frozenset[str]
    formats: frozenset[str]
    optional_properties: bool
    open_objects: bool = False  # `additionalProperties: false` may be left out.
    recursion: tuple[Recursion, ...] = ()  # The ways in which an object may hold another of its kind.
    largest_min_items: float = math.inf
    keeps_case: bool = True  # Of the letters in `enum` and `const`.
    tool_name: str = r"[\w-]{1,64}"  # ASCII only. It holds for tools that are not strict too.


_COMMON = frozenset({"enum", "description", "title"})
_BOUNDS = frozenset({"minimum", "maximum", "minItems", "maxItems"})
_FORMATS = frozenset({"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"})

_OPENAI = Subset(
    keywords=_COMMON
    | _BOUNDS
    | {"const", "pattern", "format", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength"},  # Neither listed nor ruled out, and reported to work.
    formats=_FORMATS,
    optional_properties=False,
    recursion=("nullable",),
)
_ANTHROPIC = Subset(
    keywords=_COMMON | {"const", "pattern", "format", "default", "minItems"},
    formats=_FORMATS | {"uri"},
    optional_properties=True,
    largest_min_items=1,
    keeps_case=False,
    tool_name=r"[\w-]{1,128}",
)

SUBSETS = {
    "openai-chat": _OPENAI,
    "openai-responses": _OPENAI,
    "anthropic": _ANTHROPIC,
    "gemini": Subset(
        keywords=_COMMON | _BOUNDS | {"format"},
        formats=frozenset({"date-time", "date", "time"}),
        optional_properties=True,
        open_objects=True,
        recursion=("optional",),
        tool_name=r"[A-Za-z_][\w.:-]{0,127}",
    ),
    # Ollama names no subset, so it gets OpenAI's, without the two demands that only OpenAI makes.
    "ollama": replace(_OPENAI, optional_properties=True, open_objects=True),
    "bedrock": replace(
        _ANTHROPIC,
        keywords=_ANTHROPIC.keywords - {"format", "default"},
        formats=frozenset(),
        tool_name=r"[\w-]{1,64}",
    ),
}


def subset_for(dialect: str, *, strict: bool) -> Subset:
    """A tool that is not strict may have any schema, since nothing is promised about it."""
    own = SUBSETS[dialect]
    if strict:
        return own
    return Subset(
        keywords=_OPENAI.keywords | _ANTHROPIC.keywords,
        formats=_ANTHROPIC.formats,
        optional_properties=True,
        open_objects=True,
        recursion=("nullable", "optional"),
        tool_name=own.tool_name,
    )
