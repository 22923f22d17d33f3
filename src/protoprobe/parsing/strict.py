"""The fast path: undamaged JSON, read by the standard library's C decoder within our limits."""

import json
import math
from typing import NoReturn

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.parsing.results import MAX_DEPTH, ParseError, too_deep

_CONTAINERS = frozenset([dict, list])


def read_strict(text: str, start: int) -> tuple[Json, int] | None:
    """The valid JSON value at `start` and its end, or None to leave it to the tolerant reader.

    A failure costs time in proportion to `start`, as the decoder counts lines for its message.
    """
    try:
        value, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    if text.count("[", start, end) + text.count("{", start, end) > MAX_DEPTH:
        check_depth(value)
    return value, end


def check_depth(value: Json) -> None:
    level: list[Json] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for container in level
            for child in (container.values() if isinstance(container, dict) else container)
            if type(child) in _CONTAINERS
        ]
        if not level:
            return
    raise too_deep()


def to_number(literal: str) -> int | float:
    try:
        return int(literal) if literal.lstrip("+-").isdigit() else _finite(literal)
    except ValueError:  # Python converts at most 4,300 digits, since doing so takes quadratic time.
        raise ParseError("too-large", f"the number {literal[:20]}… is out of range") from None


def _finite(literal: str) -> float:
    number = float(literal)
    if math.isinf(number):
        raise ValueError(literal)
    return number


def _unique_keys(pairs: list[tuple[str, Json]]) -> JsonObject:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("repeated key")
    return members


def _no_constant(name: str) -> NoReturn:
    raise ValueError(name)


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_float=_finite, parse_constant=_no_constant)
