"""Output that meets the token limit. Each limit is taken from the length of an uncut control."""

from protoprobe.fixtures import SCENARIOS

from protoprobe.probing.cutting import cut_short, visible_tokens
from protoprobe.probing.values import dictation, schema_for

NOTE = {
    "text": "The harbour opens at six, the first ferry leaves at seven, and the fish market closes at noon; "
    "bring a coat, since the wind turns north in the afternoon and the last ferry is often late."
}
SHARES = (0.5, 0.7, 0.6)


def cut_long_answer(provider, scenario):
    prompt, control = provider.first(
        scenario, lambda reply: visible_tokens(reply) >= 36, "write at length", length=64
    )
    cut_short(provider, prompt, control, SHARES, **scenario.options)


def test_cut_text(provider):
    """Text stops at the token limit, and the finish reason says so."""
    cut_long_answer(provider, SCENARIOS["counting"])


def test_cut_json(provider):
    """JSON output stops at the token limit, and the finish reason says so."""
    cut_long_answer(provider, SCENARIOS["long_json"])


def test_cut_call(provider):
    """A call that the limit cuts is reported as cut, not passed off as finished or closed into valid JSON."""
    scenario = dictation(NOTE, schema_for(NOTE))
    prompt, control = provider.elicit(scenario)
    cut_short(provider, prompt, control, SHARES, **provider.last_options)
