"""LangChain: `ChatOpenAI.invoke()`, which adds up the chunks when it streams."""

from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from protoprobe.clients.adapters import openai_sdk
from protoprobe.clients.adapters.playback import BASE_URL, KEY, MODEL, PROMPT, Playback
from protoprobe.clients.messages import Answer, Case, Signal, ToolCall, as_text, parsed_call, tokens_of

_playback = Playback()
_model = ChatOpenAI(
    model=MODEL,
    api_key=SecretStr(KEY),
    base_url=BASE_URL,
    http_client=_playback.http,
    http_async_client=_playback.async_http,
    max_retries=0,
    use_responses_api=False,
)


def read(case: Case) -> Answer:
    _playback.case = case
    message = _model.invoke(PROMPT, stream=case.stream)
    finish = as_text(message.response_metadata.get("finish_reason"))
    if not isinstance(message, AIMessage):
        flaws = {"role": f"a {type(message).__name__}, not an AIMessage"}
        return Answer(text=str(message.text), calls=[], finish=finish, tokens=None, flaws=flaws)
    calls = [parsed_call(call["id"], call["name"], call["args"]) for call in message.tool_calls]
    calls += [
        ToolCall(as_text(call["id"]), as_text(call["name"]), None) for call in message.invalid_tool_calls
    ]
    usage = message.usage_metadata
    return Answer(
        text=str(message.text),
        calls=calls,
        finish=finish,
        tokens=tokens_of(usage["input_tokens"], usage["output_tokens"]) if usage else None,
    )


def signals(error: Exception) -> list[Signal]:
    # An error inside a 200 is raised as a plain ValueError that holds the provider's error object.
    if type(error) is ValueError and error.args and isinstance(error.args[0], dict):
        return [Signal.ERROR]
    return openai_sdk.signals(error)
