"""openai: `responses.stream()`, and `create()` for a whole reply."""

from collections.abc import Iterator
from typing import Any

from openai import omit
from openai.types.responses import FunctionToolParam

from protoprobe.clients.adapters import openai_sdk
from protoprobe.clients.adapters.playback import MODEL, PROMPT, Playback
from protoprobe.clients.messages import Answer, Case, Signal, ToolCall, as_text, tokens_of
from protoprobe.core.jsontext import excerpt, same_json
from protoprobe.core.request import Call

_playback = Playback()
_responses = openai_sdk.client_on(_playback).responses


def read(case: Case) -> Answer:
    response, flaws = _create(case)
    calls = [item for item in response.output if item.type == "function_call"]
    for item in response.output:
        if item.type == "message" and item.role != "assistant":
            flaws["role"] = f"{item.role!r}, not 'assistant'"
    for call in calls:
        flaws |= openai_sdk.flaw_in_arguments(call.arguments)
    usage, cut = response.usage, response.incomplete_details
    return Answer(
        text=response.output_text,
        calls=[ToolCall(as_text(c.call_id), as_text(c.name), as_text(c.arguments)) for c in calls],
        # The status is optional.
        finish=as_text(response.status) or ("incomplete" if cut and cut.reason else "completed"),
        tokens=tokens_of(usage.input_tokens, usage.output_tokens) if usage else None,
        error=as_text(response.error and response.error.message),
        flaws=flaws,
    )


def signals(error: Exception) -> list[Signal]:
    # The helper has one way to say that a response did not complete, whatever the reason.
    if isinstance(error, RuntimeError) and "Didn't receive a `response.completed`" in str(error):
        return list(Signal)
    return openai_sdk.signals(error)


def _create(case: Case) -> tuple[Any, dict[str, str]]:
    """The final response, and how it differs from what a caller that watches the events saw."""
    _playback.case = case
    if not case.stream:
        return _responses.create(model=MODEL, input=PROMPT), {}
    tools = [
        FunctionToolParam(type="function", name=name, parameters=None, strict=strict)
        for name, strict in case.tools.items()
    ]
    with _responses.stream(model=MODEL, input=PROMPT, tools=tools or omit) as stream:
        events = list(stream)
        response = stream.get_final_response()
    return response, dict(_disagreements(events, response))


def _disagreements(events: list[Any], response: Any) -> Iterator[tuple[str, str]]:
    def of_type(kind: str) -> list[Any]:
        return [event for event in events if event.type == f"response.{kind}"]

    pieces = sorted(of_type("output_text.delta"), key=lambda event: event.output_index)
    text = "".join(event.delta for event in pieces)
    if text.strip() and text.strip() != response.output_text.strip():
        yield "text", _changed(text, response.output_text)
    opened = {
        event.output_index: event.item.call_id
        for event in of_type("output_item.added")
        if event.item and event.item.type == "function_call"
    }
    finals = {
        call.call_id: as_text(call.arguments) for call in response.output if call.type == "function_call"
    }
    if len(finals) == len(opened) and finals.keys() != set(opened.values()):
        yield "call id", _changed(list(opened.values()), list(finals))
    joined = {event.output_index: event.snapshot for event in of_type("function_call_arguments.delta")}
    done = [(event.output_index, event.arguments) for event in of_type("function_call_arguments.done")]
    for index, live in (*joined.items(), *done):
        final = finals.get(opened.get(index))
        if live and final is not None and not same_json(_parsed(as_text(live)), _parsed(final)):
            yield "arguments", _changed(as_text(live), final)


def _parsed(arguments: str) -> object:
    return Call.from_text(None, "", arguments).arguments


def _changed(live: object, final: object) -> str:
    return f"{excerpt(final, 70)} at the end, but {excerpt(live, 70)} while streaming"
