"""The shapes of request that the real API refuses, so that the reference provider does too."""

from protoprobe.core.behaviour import Refusal
from protoprobe.core.jsontext import JsonObject
from protoprobe.dialects.loose import as_int, as_object, as_objects
from protoprobe.dialects.openai_responses.request import SMALLEST_LIMIT, STORED_STATE, items_of
from protoprobe.dialects.typed_events import type_of

_CHAT_FIELDS = ("messages", "max_tokens", "max_completion_tokens", "response_format", "reasoning_effort")
_FIELDS: dict[str, dict[str, tuple[type, ...]]] = {
    "function": {"name": (str,)},
    "json_schema": {"name": (str,), "schema": (dict,)},
    "message": {"role": (str,), "content": (str, list)},
    "reasoning": {"summary": (list,)},
    "function_call": {"call_id": (str,), "name": (str,), "arguments": (str,)},
    "function_call_output": {"call_id": (str,), "output": (str, list)},
}


def check(body: JsonObject) -> None:
    for field in _CHAT_FIELDS:
        if field in body:
            raise Refusal(f"unknown parameter {field}")
    for field in filter(body.get, STORED_STATE):
        raise Refusal(f"{field} names nothing: the simulated provider stores no state")
    limit = body.get("max_output_tokens")
    if limit is not None and (as_int(limit) or 0) < SMALLEST_LIMIT:
        raise Refusal(f"max_output_tokens must be an integer of at least {SMALLEST_LIMIT}")
    items, text_format = items_of(body), as_object(body.get("text")).get("format")
    for holder in (*as_objects(body.get("tools")), body.get("tool_choice"), text_format, *items):
        for key, kinds in _FIELDS.get(type_of(holder), {}).items():
            if type(as_object(holder).get(key)) not in kinds:
                raise Refusal(f"an object of type {type_of(holder)} needs a valid {key}")
    for item in items:
        _check_parts(item)


def _check_parts(item: JsonObject) -> None:
    wrong = ("text", "input_text" if item.get("role") == "assistant" else "output_text")
    for part in as_objects(item.get("content") or item.get("output")):
        if type_of(part) in wrong:
            raise Refusal(f"a part of type {type_of(part)} is not allowed here")
