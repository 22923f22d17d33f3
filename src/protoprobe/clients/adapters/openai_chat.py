"""openai: `chat.completions.stream()`, and `create()` for a whole reply."""

from typing import Any

from openai import omit
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionUserMessageParam

from protoprobe.clients.adapters.openai_sdk import client_on, flaw_in_arguments, signals
from protoprobe.clients.adapters.playback import MODEL, PROMPT, Playback
from protoprobe.clients.messages import Answer, Case, ToolCall, as_text, tokens_of

__all__ = ["read", "signals"]

_playback = Playback()
_completions = client_on(_playback).chat.completions


def read(case: Case) -> Answer:
    completion = _complete(case)
    choice, usage = completion.choices[0], completion.usage
    message = choice.message
    calls = [call for call in message.tool_calls or () if call.type != "custom"]
    flaws = {} if message.role == "assistant" else {"role": f"{message.role!r}, not 'assistant'"}
    for call in calls:
        flaws |= flaw_in_arguments(call.function.arguments)
        flaws |= {} if call.type == "function" else {"call type": f"{call.type!r}, not 'function'"}
    return Answer(
        text=as_text(message.content) or as_text(message.audio and message.audio.transcript),
        calls=[
            ToolCall(as_text(c.id), as_text(c.function.name), as_text(c.function.arguments)) for c in calls
        ],
        finish=as_text(choice.finish_reason),
        tokens=tokens_of(usage.prompt_tokens, usage.completion_tokens) if usage else None,
        flaws=flaws,
    )


def _complete(case: Case) -> Any:
    _playback.case = case
    messages = [ChatCompletionUserMessageParam(role="user", content=PROMPT)]
    if not case.stream:
        return _completions.create(model=MODEL, messages=messages)
    tools = [
        ChatCompletionFunctionToolParam(type="function", function={"name": name, "strict": strict})
        for name, strict in case.tools.items()
    ]
    with _completions.stream(model=MODEL, messages=messages, tools=tools or omit) as stream:
        for _ in stream:  # The helper skips some of its work for a caller that does not watch the events.
            pass
        return stream.get_final_completion()
