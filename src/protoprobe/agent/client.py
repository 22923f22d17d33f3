"""One request, on any dialect, judged."""

from collections.abc import Sequence
from typing import TypedDict

from protoprobe.config.provider import Provider
from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Message, Output, Request, Tool, ToolChoice, User
from protoprobe.dialects import dialect_named

Prompt = str | Sequence[Message]


class Options(TypedDict, total=False):
    tools: Sequence[Tool]
    tool_choice: ToolChoice | None
    parallel: bool | None
    output: Output | None
    max_tokens: int | None
    temperature: float | None
    thinking: bool | None
    stream: bool
    stream_usage: bool


def as_messages(prompt: Prompt) -> list[Message]:
    return [User(prompt)] if isinstance(prompt, str) else list(prompt)


def encode(provider: Provider, request: Request) -> tuple[str, JsonObject]:
    """The path and body for `request`, over the extra body fields from the provider's file."""
    dialect = dialect_named(provider.dialect)
    path, body = dialect.write_request(request, provider.token_limit_field or dialect.token_limit_fields[0])
    return path, _overlay(provider.body, body) if provider.body else body


def _overlay(base: JsonObject, top: JsonObject) -> JsonObject:
    merged = base | top
    for key in base.keys() & top.keys():
        if isinstance(base[key], dict) and isinstance(top[key], dict):
            merged[key] = _overlay(base[key], top[key])
    return merged
