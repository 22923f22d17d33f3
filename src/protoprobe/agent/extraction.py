"""A schema-valid value from a model, in any of the three ways to ask for one."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar, Unpack, get_args, overload

import msgspec

from protoprobe.agent.client import Asks, Options, Prompt, as_messages
from protoprobe.agent.errors import ExtractionError
from protoprobe.agent.history import sendable_turn
from protoprobe.agent.shapes import convert, object_schema, suits_strict_mode
from protoprobe.core.errors import UsageError
from protoprobe.core.jsontext import Json, JsonObject, dumps, same_json
from protoprobe.core.metaschema import check_schema
from protoprobe.core.reply import Reply
from protoprobe.core.request import Message, Output, Result, Tool, User
from protoprobe.core.suggest import did_you_mean
from protoprobe.parsing import Parsed, ParseError, find_tool_calls, parse_json

T = TypeVar("T")
Mode = Literal["plain", "tool", "native"]
Stage = Literal["as-sent", "parsed", "self-repaired"]

MODES: tuple[Mode, ...] = get_args(Mode)
TOOL_NAME = "give_answer"

_WRAPPER = "value"


@dataclass(frozen=True)
class Extraction(Generic[T]):
    value: T
    stage: Stage  # What it took: nothing, the tolerant parser, or a second turn.
    repairs: tuple[str, ...]  # The parser's, on the reply that gave the value.
    replies: tuple[Reply, ...]


@overload
def extract(
    provider: Asks,
    prompt: Prompt,
    shape: type[T],
    *,
    mode: Mode = "native",
    self_repair: bool = True,
    **options: Unpack[Options],
) -> Extraction[T]: ...
@overload
def extract(
    provider: Asks,
    prompt: Prompt,
    shape: object,
    *,
    mode: Mode = "native",
    self_repair: bool = True,
    **options: Unpack[Options],
) -> Extraction[Any]: ...
def extract(
    provider: Asks,
    prompt: Prompt,
    shape: object,
    *,
    mode: Mode = "native",
    self_repair: bool = True,
    **options: Unpack[Options],
) -> Extraction[Any]:
    """A value of `shape`, which is a type or a JSON schema. Raises ExtractionError rather than guess one."""
    if mode not in MODES:
        raise UsageError(f"unknown mode {mode!r}. {did_you_mean(str(mode), MODES)}")
    if taken := sorted(options.keys() & {"tools", "tool_choice", "output"}):
        raise UsageError(f"extract() takes no `{taken[0]}`: the mode decides that")
    target = _target(shape)
    messages, demand = _demand(as_messages(prompt), target.schema, mode)
    options |= demand
    first = provider.ask(messages, **options)
    try:
        parsed = _read(first, target, mode)
        return Extraction(parsed.value, "parsed" if parsed.repairs else "as-sent", parsed.repairs, (first,))
    except ParseError as error:
        if first.refusal or not self_repair:
            raise ExtractionError(error.message, [first]) from None
        messages = _with_correction(messages, first, error.message, mode)
    # Reasoning models refuse a temperature.
    steady = provider.try_asking(messages, **(options | {"temperature": 0}))
    second = steady or provider.ask(messages, **options)
    try:
        parsed = _read(second, target, mode)
    except ParseError as error:
        raise ExtractionError(f"{error.message}, even after a correction", [first, second]) from None
    return Extraction(parsed.value, "self-repaired", parsed.repairs, (first, second))


@dataclass(frozen=True)
class _Target:
    """Tools and output schemas need an object at the root, so any other value travels wrapped in one."""

    schema: JsonObject
    is_wrapped: bool
    annotation: Any = Any


def _target(shape: object) -> _Target:
    if isinstance(shape, dict):
        check_schema(shape)
        if shape.get("type") == "object":
            return _Target(shape, is_wrapped=False)
        definitions = {key: shape[key] for key in ("$defs", "definitions") if key in shape}
        inner = {key: value for key, value in shape.items() if key not in definitions}
        wrapper = object_schema({_WRAPPER: Any}) | {"properties": {_WRAPPER: inner}} | definitions
        return _Target(wrapper, is_wrapped=True)
    wrapper = object_schema({_WRAPPER: shape})
    inner = wrapper["properties"][_WRAPPER]
    if inner.get("type") == "object":
        return _Target(inner | {key: wrapper[key] for key in wrapper.keys() & {"$defs"}}, False, shape)
    return _Target(wrapper, True, shape)


def _demand(messages: list[Message], schema: JsonObject, mode: Mode) -> tuple[list[Message], Options]:
    if mode == "native":
        return messages, {"output": Output(schema, strict=suits_strict_mode(schema))}
    if mode == "tool":
        answer = Tool(TOOL_NAME, "Give the answer.", schema)
        return messages, {"tools": [answer], "tool_choice": answer}
    instruction = (
        f"Answer with one JSON object and nothing else. It must fit this JSON schema: {dumps(schema)}"
    )
    return _saying(messages, instruction), {}


def _saying(messages: list[Message], text: str) -> list[Message]:
    """`messages` and then the user's `text`. Some chat templates refuse two user messages in a row."""
    if messages and isinstance(last := messages[-1], User):
        return [*messages[:-1], User(f"{last.text}\n\n{text}")]
    return [*messages, User(text)]


def _with_correction(messages: list[Message], reply: Reply, problem: str, mode: Mode) -> list[Message]:
    remedy = f"Call {TOOL_NAME} once" if mode == "tool" else "Answer with only the JSON object"
    text = f"That answer cannot be used: {problem}. {remedy}, with the right values."
    turn = sendable_turn(reply, len(messages))
    if turn.calls:
        return [*messages, turn, *(Result.of(call, text, is_error=True) for call in turn.calls)]
    return _saying([*messages, turn] if reply.text.strip() else messages, text)


def _read(reply: Reply, target: _Target, mode: Mode) -> Parsed:
    if reply.refusal:
        raise ParseError("no-json", f"the model refused: {reply.refusal[:200]}")
    if not reply.finished:
        # Even a whole value in it may be a draft, which the rest would have corrected.
        raise ParseError("truncated", "the reply was cut off before its end")
    parsed = (
        _read_call(reply, target.schema) if mode == "tool" else parse_json(reply.final_text, target.schema)
    )
    value: Json = parsed.value[_WRAPPER] if target.is_wrapped else parsed.value
    try:
        return Parsed(convert(value, target.annotation), parsed.repairs)
    except msgspec.ValidationError as error:
        raise ParseError("schema", str(error)) from None


def _read_call(reply: Reply, schema: JsonObject) -> Parsed:
    if any(call.name != TOOL_NAME for call in reply.tool_calls):
        raise ParseError("schema", f"the only tool is {TOOL_NAME}")
    answers = [parse_json(call.raw, schema) for call in reply.tool_calls] or [
        Parsed(call.arguments, (*call.repairs, "call-in-text"))
        for call in find_tool_calls(reply.text, {TOOL_NAME: schema})
    ]
    if not answers:
        parsed = parse_json(reply.final_text, schema)
        return Parsed(parsed.value, tuple(sorted({*parsed.repairs, "answer-in-text"})))
    if not all(same_json(answer.value, answers[0].value) for answer in answers):
        raise ParseError("ambiguous", "there are several calls with different values")
    return Parsed(answers[0].value, tuple(sorted({name for answer in answers for name in answer.repairs})))
