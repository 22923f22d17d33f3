"""pydantic-ai: direct requests to `OpenAIChatModel`, which is what an agent makes at each step."""

import asyncio

from openai import AsyncOpenAI
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import ModelAPIError, UnexpectedModelBehavior
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from protoprobe.clients.adapters.playback import BASE_URL, KEY, MODEL, PROMPT, Playback
from protoprobe.clients.messages import Answer, Case, Signal, ToolCall, as_text, parsed_call, tokens_of

_playback = Playback()
_client = AsyncOpenAI(api_key=KEY, base_url=BASE_URL, http_client=_playback.async_http, max_retries=0)
_model = OpenAIChatModel(MODEL, provider=OpenAICompatibleProvider("playback", openai_client=_client))


def read(case: Case) -> Answer:
    _playback.case = case
    response = asyncio.run(_request(case))
    return Answer(
        text="".join(part.content for part in response.parts if isinstance(part, TextPart)),
        reasoning=response.thinking or "",
        calls=[_call(part) for part in response.tool_calls],
        finish=as_text(response.finish_reason),
        tokens=tokens_of(response.usage.input_tokens, response.usage.output_tokens),
    )


def signals(error: Exception) -> list[Signal]:
    # A reply that it cannot validate is both of these.
    is_reported = isinstance(error, ModelAPIError) and not isinstance(error, UnexpectedModelBehavior)
    return [Signal.ERROR] if is_reported else []


async def _request(case: Case) -> ModelResponse:
    messages = [ModelRequest.user_text_prompt(PROMPT)]
    if not case.stream:
        return await model_request(_model, messages, instrument=False)
    async with model_request_stream(_model, messages, instrument=False) as stream:
        async for _ in stream:
            pass
        return stream.get()


def _call(part: ToolCallPart) -> ToolCall:
    try:
        return parsed_call(part.tool_call_id, part.tool_name, part.args_as_dict(raise_if_invalid=True))
    except (ValueError, AssertionError):  # An agent asks the model to try again.
        return ToolCall(as_text(part.tool_call_id), as_text(part.tool_name), None)
