"""What the clients that are built on the openai package have in common."""

import openai

from protoprobe.clients.adapters.playback import BASE_URL, KEY, Playback
from protoprobe.clients.messages import Signal

_SIGNALS = {
    openai.LengthFinishReasonError: Signal.LENGTH,
    openai.ContentFilterFinishReasonError: Signal.FILTERED,
    openai.APIError: Signal.ERROR,
}


def client_on(playback: Playback) -> openai.OpenAI:
    return openai.OpenAI(api_key=KEY, base_url=BASE_URL, http_client=playback.http, max_retries=0)


def signals(error: Exception) -> list[Signal]:
    return [signal for kind, signal in _SIGNALS.items() if isinstance(error, kind)]


def flaw_in_arguments(arguments: object) -> dict[str, str]:
    """The SDK promises a string, which callers hand to `json.loads`."""
    return {} if isinstance(arguments, str) else {"arguments": f"{arguments!r}, not a string"}
