"""The parts of a stream, put together into those of one turn."""

import re

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.dialects.gemini.fields import fields, repeated
from protoprobe.dialects.loose import as_text

_STEP = re.compile(r"""\.([^.\[]+)|\[(\d{1,9})\]|\['((?:[^'\\]|\\.)*)'\]|\["((?:[^"\\]|\\.)*)"\]""")
_DEEPEST = 64


def join_parts(parts: list[JsonObject]) -> list[JsonObject]:
    """Plain text is run together and calls are completed. Any other part stays as it came, signature and all."""
    joined: list[JsonObject] = []
    open_part: JsonObject | None = None
    for part in parts:
        call = fields(fields(part).get("functionCall"))
        is_call = "functionCall" in fields(part)
        if is_call and (
            call.get("willContinue") or "partialArgs" in call or (open_part and "name" not in call)
        ):
            if open_part is None or call.get("name"):
                open_part = {"functionCall": {"args": {}}}
                joined.append(open_part)
            _continue_call(open_part, fields(part), call)
            open_part = open_part if call.get("willContinue") else None
        elif not _is_plain_text(part):
            joined.append(part)
        elif joined and _is_plain_text(joined[-1]) and joined[-1].get("thought") == part.get("thought"):
            joined[-1] = part | {"text": joined[-1]["text"] + part["text"]}
        elif part["text"]:
            joined.append(part)
    return joined


def _is_plain_text(part: JsonObject) -> bool:
    return type(part.get("text")) is str and part.keys() <= {"text", "thought"}


def _continue_call(whole: JsonObject, part: JsonObject, call: JsonObject) -> None:
    """Vertex AI can stream a call as values, or pieces of strings, each at a JSON path."""
    whole |= {key: value for key, value in part.items() if key != "functionCall"}
    whole["functionCall"] |= {key: call[key] for key in ("id", "name", "args") if call.get(key)}
    for piece in map(fields, repeated(call.get("partialArgs"))):
        steps = [
            int(index) if index else name or re.sub(r"\\(.)", r"\1", single or double)
            for name, index, single, double in _STEP.findall(as_text(piece.get("jsonPath")))
        ]
        value = next(
            (piece[key] for key in ("stringValue", "numberValue", "boolValue") if key in piece), None
        )
        if 0 < len(steps) <= _DEEPEST:
            whole["functionCall"]["args"] = _with(whole["functionCall"]["args"], steps, value)


def _with(holder: Json, steps: list[str | int], value: Json) -> Json:
    """A copy of `holder` with `value` at the path. A string is added to the string that is there."""
    if not steps:
        return holder + (value or "") if type(holder) is str and isinstance(value, str | None) else value
    step, *rest = steps
    if isinstance(step, str):
        members = holder if type(holder) is dict else {}
        return members | {step: _with(members.get(step), rest, value)}
    items = holder if type(holder) is list else []
    return [*items[:step], _with(items[step] if step < len(items) else None, rest, value), *items[step + 1 :]]
