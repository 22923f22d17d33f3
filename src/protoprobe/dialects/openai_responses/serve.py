"""Responses responses as the reference provider writes them."""

import secrets
import time
from collections.abc import Iterator
from copy import deepcopy

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.framing import pieces
from protoprobe.dialects.openai_responses.assembly import ADDED, ARGUMENTS_DELTA, ARGUMENTS_DONE, DONE

_REASONS: dict[Finish | None, str] = {Finish.LENGTH: "max_output_tokens", Finish.FILTERED: "content_filter"}
_STATUSES = {**dict.fromkeys(_REASONS, "incomplete"), Finish.FAILED: "failed", None: "in_progress"}
# Each kind of part: the key of its text, and how the names of its part events and text events begin.
_PARTS = {
    "output_text": ("text", "response.content_part", "response.output_text"),
    "refusal": ("refusal", "response.content_part", "response.refusal"),
    "summary_text": ("text", "response.reasoning_summary_part", "response.reasoning_summary_text"),
}


def write_reply(request: Request, reply: Reply) -> Draft:
    status, output = _STATUSES.get(reply.finish, "completed"), list(_items(reply))
    if output and status == "incomplete":
        output[-1]["status"] = "incomplete"
    opening: JsonObject = {
        "id": new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "model": request.model,
        "status": "in_progress",
        "error": None,
        "incomplete_details": None,
        "output": [],
        "parallel_tool_calls": request.parallel is not False,
        "tool_choice": "auto",
        "tools": [],
        "usage": None,
    }
    response = opening | {
        "status": status,
        "incomplete_details": {"reason": _REASONS[reply.finish]} if reply.finish in _REASONS else None,
        "output": output,
        "usage": reply.usage and _write_usage(reply.usage),
    }
    if not request.stream:
        return Draft([response])

    events: list[Json] = [
        {"type": f"response.{step}", "response": dict(opening)} for step in ("created", "in_progress")
    ]
    for index, item in enumerate(output):
        events += [event | {"output_index": index} for event in _item_events(item)]
    if reply.finish:
        events.append({"type": f"response.{status}", "response": response})
    numbered = [event | {"sequence_number": number} for number, event in enumerate(events)]
    return Draft(numbered, streamed=True, content_type="text/event-stream")


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def _items(reply: Reply) -> Iterator[JsonObject]:
    if reply.reasoning or reply.signature:
        summary = [{"type": "summary_text", "text": reply.reasoning}] if reply.reasoning else []
        sealed = reply.signature or None
        yield {"type": "reasoning", "id": new_id("rs"), "summary": summary, "encrypted_content": sealed}
    parts: list[JsonObject] = []
    if reply.text:
        parts.append({"type": "output_text", "text": reply.text, "annotations": [], "logprobs": []})
    if reply.refusal:
        parts.append({"type": "refusal", "refusal": reply.refusal})
    if parts:
        yield {
            "type": "message",
            "id": new_id("msg"),
            "status": "completed",
            "role": "assistant",
            "content": parts,
        }
    for call in reply.tool_calls:
        fields = {"call_id": call.id, "name": call.name, "arguments": call.raw}
        yield {"type": "function_call", "id": new_id("fc"), "status": "completed", **fields}


def _item_events(item: JsonObject) -> Iterator[JsonObject]:
    """Each event has a copy of its own, so that a behaviour can edit one and not the others."""
    blanks: JsonObject = {"status": "in_progress", "arguments": "", "content": [], "summary": []}
    yield {"type": ADDED, "item": {key: blanks.get(key, value) for key, value in item.items()}}
    yield from (event | {"item_id": item["id"]} for event in _content_events(item))
    yield {"type": DONE, "item": deepcopy(item)}


def _content_events(item: JsonObject) -> Iterator[JsonObject]:
    if "arguments" in item:
        yield from ({"type": ARGUMENTS_DELTA, "delta": piece} for piece in pieces(item["arguments"]))
        yield {"type": ARGUMENTS_DONE, "name": item["name"], "arguments": item["arguments"]}
    for field in ("summary", "content"):
        for position, part in enumerate(item.get(field, ())):
            key, part_event, text_event = _PARTS[part["type"]]
            place: JsonObject = {f"{field}_index": position}
            extras: JsonObject = place | ({"logprobs": []} if "logprobs" in part else {})
            yield {"type": f"{part_event}.added", **place, "part": part | {key: ""}}
            yield from (
                {"type": f"{text_event}.delta", **extras, "delta": piece} for piece in pieces(part[key])
            )
            yield {"type": f"{text_event}.done", **extras, key: part[key]}
            yield {"type": f"{part_event}.done", **place, "part": dict(part)}


def _write_usage(usage: Usage) -> JsonObject:
    return {
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "total_tokens": usage.total,
        "input_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": usage.reasoning},
    }
