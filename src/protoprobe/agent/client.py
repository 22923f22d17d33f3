"""One request, on any dialect, judged."""

from collections.abc import Collection, Mapping, Sequence
from types import UnionType
from typing import Any, Protocol, TypedDict, Unpack

from protoprobe.config.provider import Provider
from protoprobe.core.jsontext import JsonObject
from protoprobe.core.reply import Reply
from protoprobe.core.request import Message, Output, Request, Tool, ToolChoice, User
from protoprobe.core.suggest import did_you_mean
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
    messages: list[Message] = [User(prompt)] if isinstance(prompt, str) else list(prompt)
    for message in messages:
        _expect(message, Message, "a message", "a System, User, Assistant or Result")
    return messages


def check_options(options: Mapping[str, Any], known: Collection[str] = Options.__optional_keys__) -> None:
    """What a dialect passed over would never be tested, and what it garbled would be blamed on the provider."""
    for name in options:
        if name not in known:
            raise TypeError(f"unknown option {name!r}. {did_you_mean(name, known)}")
    _expect(options.get("tools", ()), Sequence, "`tools`", "a list")
    for tool in options.get("tools", ()):
        _expect(tool, Tool, "a tool", "a Tool, or a function under @tool")
    _expect(options.get("output"), Output | None, "`output`", "an Output")
    if (choice := options.get("tool_choice")) not in (None, "auto", "none", "required"):
        _expect(choice, Tool, "`tool_choice`", '"auto", "none", "required" or a Tool')


def _expect(value: object, kind: type | UnionType, what: str, wanted: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{what} must be {wanted}, not {value!r:.80}")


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
