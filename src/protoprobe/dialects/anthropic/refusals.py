"""The shapes of request that the real API refuses, so that the reference provider does too."""

from protoprobe.core.behaviour import Refusal
from protoprobe.core.jsontext import JsonObject
from protoprobe.dialects.anthropic.reply import blocks_of
from protoprobe.dialects.anthropic.request import SMALLEST_BUDGET
from protoprobe.dialects.loose import as_int, as_object, as_objects
from protoprobe.dialects.typed_events import type_of

_CHAT_FIELDS = ("max_completion_tokens", "parallel_tool_calls", "response_format", "stream_options")
_BLOCK_FIELDS: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "thinking": {"thinking": str, "signature": str},
    "tool_use": {"id": str, "name": str, "input": dict},
    "tool_result": {"tool_use_id": str},
}


def check(body: JsonObject) -> None:
    for field in _CHAT_FIELDS:
        if field in body:
            raise Refusal(f"{field}: no such field")
    limit, thinking = as_int(body.get("max_tokens")), as_object(body.get("thinking"))
    if limit is None:
        raise Refusal("max_tokens: an integer is required")
    budget = as_int(thinking.get("budget_tokens")) or 0
    if type_of(thinking) == "enabled" and not SMALLEST_BUDGET <= budget < limit:
        raise Refusal(f"thinking.budget_tokens: must be at least {SMALLEST_BUDGET} and below max_tokens")
    if "tool_choice" in body and type_of(body["tool_choice"]) not in ("auto", "any", "tool", "none"):
        raise Refusal("tool_choice: must be an object of type auto, any, tool or none")
    for tool in as_objects(body.get("tools")):
        if type_of(tool) in ("", "custom", "function") and "type" not in as_object(tool.get("input_schema")):
            raise Refusal("tools: each needs an input_schema with a type")
    _check_messages(as_objects(body.get("messages")))


def _check_messages(messages: list[JsonObject]) -> None:
    follows_results = False
    for position, message in enumerate(messages):
        blocks = blocks_of(message.get("content"))
        for block in blocks:
            for key, kind in _BLOCK_FIELDS.get(type_of(block), {}).items():
                if type(block.get(key)) is not kind:
                    raise Refusal(f"messages.{position}: a {block['type']} block needs a valid {key}")
        has_results = any(type_of(block) == "tool_result" for block in blocks)
        if has_results and follows_results:
            raise Refusal(f"messages.{position}: all the results of a turn must be in one message")
        follows_results = has_results
