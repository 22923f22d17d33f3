"""One request, on any dialect, judged."""

from collections.abc import Sequence
from typing import Protocol, TypedDict, Unpack

from protoprobe.config.provider import Provider
from protoprobe.core.jsontext import JsonObject
from protoprobe.core.reply import Reply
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
    cache: bool
    stream: bool
    stream_usage: bool
    standard_limit_field: bool


class Asks(Protocol):
    """What the tool loop and extraction need. A `Client` has it, and so has a probe's `provider`."""

    def ask(self, prompt: Prompt, **options: Unpack[Options]) -> Reply: ...

    def try_asking(self, prompt: Prompt, **options: Unpack[Options]) -> Reply | None:
        """Like `ask`, but None where the provider refuses the request."""


def as_messages(prompt: Prompt) -> list[Message]:
    return [User(prompt)] if isinstance(prompt, str) else list(prompt)


def encode(provider: Provider, request: Request) -> tuple[str, JsonObject]:
    """The path and body for `request`, over the extra body fields from the provider's file."""
    dialect = dialect_named(provider.dialect)
    own_field = None if request.standard_limit_field else provider.token_limit_field
    path, body = dialect.write_request(request, own_field or dialect.token_limit_fields[0])
    return path, overlay(provider.body, body) if provider.body else body


def overlay(base: JsonObject, top: JsonObject) -> JsonObject:
    merged = base | top
    for key in base.keys() & top.keys():
        if isinstance(base[key], dict) and isinstance(top[key], dict):
            merged[key] = overlay(base[key], top[key])
    return merged
