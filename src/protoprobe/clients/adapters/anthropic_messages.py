"""anthropic: `messages.stream()`, and `create()` for a whole reply."""

from collections.abc import Iterator
from typing import Any

import anthropic

from protoprobe.clients.adapters.playback import BASE_URL, KEY, MODEL, PROMPT, Playback
from protoprobe.clients.messages import Answer, Case, Signal, as_text, parsed_call, tokens_of
from protoprobe.core.jsontext import excerpt

_playback = Playback()
_client = anthropic.Anthropic(api_key=KEY, base_url=BASE_URL, http_client=_playback.http, max_retries=0)


def read(case: Case) -> Answer:
    message, flaws = _create(case)
    blocks = message.content
    seals = (
        block.signature if block.type == "thinking" else block.data
        for block in blocks
        if block.type in ("thinking", "redacted_thinking")
    )
    return Answer(
        text="".join(block.text for block in blocks if block.type == "text"),
        calls=[
            parsed_call(block.id, block.name, block.input) for block in blocks if block.type == "tool_use"
        ],
        finish=as_text(message.stop_reason),
        tokens=_tokens(message.usage) if message.usage else None,
        signature=as_text(next(filter(None, seals), "")),
        flaws=flaws,
    )


def signals(error: Exception) -> list[Signal]:
    return [Signal.ERROR] if isinstance(error, anthropic.APIError) else []


def _create(case: Case) -> tuple[Any, dict[str, str]]:
    """The message, and how it differs from what a caller that watches the events saw."""
    _playback.case = case
    messages: list[anthropic.types.MessageParam] = [{"role": "user", "content": PROMPT}]
    if not case.stream:
        return _client.messages.create(model=MODEL, max_tokens=1, messages=messages), {}
    with _client.messages.stream(model=MODEL, max_tokens=1, messages=messages) as stream:
        # The message in a stop event is the one that later events go on changing.
        events = [event.model_copy(deep=event.type == "message_stop") for event in stream]
        message = stream.get_final_message()
    return message, dict(_disagreements(events, message))


def _disagreements(events: list[Any], message: Any) -> Iterator[tuple[str, str]]:
    dropped = "".join(
        as_text(event.delta.text)
        for event in events
        if event.type == "content_block_delta"
        and event.delta.type == "text_delta"
        and message.content[event.index].type == "tool_use"
    )
    if dropped.strip():
        yield "arguments", f"{excerpt(dropped, 80)} was streamed into a call as text, and is dropped"
    for event in events:
        if event.type == "message_stop" and (early := event.message.stop_reason) != message.stop_reason:
            yield (
                "finish",
                f"{excerpt(message.stop_reason)} at the end, but {excerpt(early)} in the stop event",
            )


def _tokens(usage: Any) -> tuple[int, int]:
    fresh, output = tokens_of(usage.input_tokens, usage.output_tokens)
    return fresh + sum(tokens_of(usage.cache_read_input_tokens, usage.cache_creation_input_tokens)), output
