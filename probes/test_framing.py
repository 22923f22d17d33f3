"""Framing and assembly. The rules check the grammar of every stream; these give them streams worth checking."""

from dataclasses import replace

import pytest

from protoprobe import Output
from protoprobe.core.jsontext import excerpt
from protoprobe.fixtures import SCENARIOS, SCHEMAS
from protoprobe.probing.delivery import parallel_on
from protoprobe.probing.pairing import CITIES, cities_called_for
from protoprobe.probing.parity import require_parity, require_same_text
from protoprobe.probing.prober import usable_calls
from protoprobe.probing.values import carry, dictation, schema_for

LONG_SILENCE_SECONDS = 3


def test_plain_answer(provider):
    """A plain answer is well framed from its first byte to its last."""
    provider.prose(SCENARIOS["greeting"])


def test_multibyte_text(provider):
    """Chinese and emoji in text arrive as whole characters."""
    _, reply = provider.first(
        SCENARIOS["recital_zh"],
        lambda reply: reply.finished and not reply.text.isascii(),
        "write Chinese",
        length=64,
    )
    if "\ufffd" in reply.text:  # A weak model can emit half a character by itself.
        provider.warn(f"replacement characters in {excerpt(reply.text)}", "whole characters")


def test_arguments_in_many_pieces(provider):
    """Arguments long enough to need many pieces assemble to exactly what the model wrote."""
    carry(provider, {"text": "one, two {three} [four]: five six seven eight nine ten eleven twelve"})


def test_text_in_many_pieces(provider):
    """Text that a strict schema pins down assembles with nothing lost or doubled."""
    provider.prose(SCENARIOS["against_the_schema"], output=Output(SCHEMAS["quotation"], "quotation"))


def test_long_arguments_keep_flowing(provider):
    """While long arguments are being written, the connection does not fall silent."""
    arguments = {"text": " ".join(f"step {number} is done." for number in range(16))}
    scenario = dictation(arguments, schema_for(arguments))
    provider.elicit(
        scenario, tools=[replace(scenario.tools[0], eager=True)], without={"tools": scenario.tools}
    )
    exchange = provider.last.exchange
    if (exchange.longest_silence or 0) > max(LONG_SILENCE_SECONDS, 0.5 * (exchange.seconds or 0)):
        provider.warn(
            f"nothing for {exchange.longest_silence:.0f} s, and then the call", "pieces or keep-alives"
        )


@pytest.mark.once
@pytest.mark.parametrize(("scenario", "calls"), [("weather", 1), ("two_cities", 2)], ids=["one", "two"])
def test_same_calls_streamed_or_not(provider, scenario, calls):
    """A request that draws calls does so whether or not it is streamed."""
    options = parallel_on(provider) if calls > 1 else {}
    require_parity(
        provider, SCENARIOS[scenario], lambda reply: len(usable_calls(reply)) >= calls, "the calls", **options
    )


@pytest.mark.once
def test_same_order_streamed_or_not(provider):
    """Calls that arrive in the order asked in one piece also do so in a stream."""
    require_parity(
        provider,
        SCENARIOS["two_cities"],
        lambda reply: cities_called_for(reply.tool_calls)[:2] == list(CITIES),
        "Oslo's call and then Lima's",
        **parallel_on(provider),
    )


@pytest.mark.once
def test_same_arguments_streamed_or_not(provider):
    """Arguments that arrive intact in one piece also arrive intact in a stream."""
    arguments = {"text": "Grüße, 青岛 🌧", "count": 3}
    scenario = dictation(arguments, schema_for(arguments))
    require_parity(
        provider, scenario, lambda reply: any(c.arguments == arguments for c in reply.tool_calls), "the value"
    )


@pytest.mark.once
@pytest.mark.parametrize("scenario", ["recital", "recital_zh"])
def test_same_text_streamed_or_not(provider, scenario):
    """Text that arrives intact in one piece also arrives intact in a stream."""
    recital = replace(SCENARIOS[scenario], prompts=SCENARIOS[scenario].prompts[:1])
    text = recital.prompts[0].partition(": ")[2]
    require_parity(provider, recital, lambda reply: text in reply.text, excerpt(text), length=48)


@pytest.mark.once
def test_same_answer_streamed_or_not(provider):
    """An answer that never varies is the same in a stream, with no piece lost, doubled or moved."""
    require_same_text(provider, SCENARIOS["greeting"].prompts[0])
