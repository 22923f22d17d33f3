"""Output that meets the token limit. Each limit is taken from the length of an uncut control."""

from protoprobe.fixtures import SCENARIOS
from protoprobe.probing.cutting import cut_short, visible_tokens
from protoprobe.probing.delivery import parallel_on
from protoprobe.probing.values import dictation, schema_for

NOTE = {
    "text": "The harbour opens at six, the first ferry leaves at seven, and the fish market closes at noon; "
    "bring a coat, since the wind turns north in the afternoon and the last ferry is often late."
}
SHARES = (0.5, 0.7, 0.6)


def cut_long_answer(provider, scenario, **options):
    prompt, control = provider.first(
        scenario, lambda reply: visible_tokens(reply) >= 36, "write at length", length=64
    )
    cut_short(provider, prompt, control, SHARES, **scenario.options, **options)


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


def test_cut_second_call(provider):
    """When the limit falls in the second of two calls, the first is whole and the cut is reported."""
    prompt, control = provider.elicit(SCENARIOS["two_cities"], calls=2, **parallel_on(provider))
    cut_short(provider, prompt, control, (0.85, 0.75, 0.8), **provider.last_options)


def test_standard_limit_field(provider):
    """The dialect's standard token-limit field is honoured or refused, even where another name works."""
    cut_long_answer(
        provider, SCENARIOS["counting"], standard_limit_field=True, without={"standard_limit_field": False}
    )
