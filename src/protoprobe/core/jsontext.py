"""JSON as RFC 8259 has it, which is stricter than Python's default."""

import gc
import json
from typing import Any, NoReturn

import msgspec

Json = Any
JsonObject = dict[str, Any]

# Well short of Python's own limit, so that whatever `loads` returns can be walked by recursion.
DEEPEST = 200
_TOO_DEEP = f"nested too deeply: over {DEEPEST} levels"


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_decode = msgspec.json.Decoder().decode
_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def loads(text: str) -> Json:
    """Parse `text`, or raise ValueError."""
    try:
        try:
            value = _decode(text)
        except ValueError:
            # It also refuses lone surrogates and 1e999, which are JSON, and its errors give no line.
            value = _DECODER.decode(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if len(text) > 2 * DEEPEST and _is_too_deep(value):
        raise ValueError(_TOO_DEEP)
    return value


def _is_too_deep(value: Json) -> bool:
    level = [value]
    for _ in range(DEEPEST + 1):
        level = gc.get_referents(*level)  # The members of every list and object, at C's speed.
        if not level:
            return False
    return True


def why_not_an_object(text: str) -> str:
    try:
        loads(text)
    except ValueError as error:
        return str(error)[:100]
    return "JSON of another type"


def dumps(value: Json) -> str:
    return _ENCODER.encode(value)


def dump_bytes(value: Json) -> bytes:
    # A lone surrogate has no UTF-8 form; its backslash escape is also its JSON escape.
    return dumps(value).encode(errors="backslashreplace")


def dump_plain(value: Json) -> bytes:
    """Ten times as fast as `dump_bytes`, for a value that is known to be JSON. Infinity becomes null."""
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return dump_bytes(value)


def excerpt(value: Json, limit: int = 200) -> str:
    """`value` as one short line of JSON, for a message."""
    text = dump_bytes(value).decode()
    return text if len(text) <= limit else f"{text[: limit * 2 // 3]} … {text[-limit // 3 :]}"


def is_json(text: str) -> bool:
    try:
        loads(text)
    except ValueError:
        return False
    return True


def same_json(left: Json, right: Json) -> bool:
    """Equality as JSON sees it: true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_json(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_json, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)
