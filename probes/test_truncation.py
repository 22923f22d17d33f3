"""Output that meets the token limit. Each limit is taken from the length of an uncut control."""

from contextlib import contextmanager, suppress
from dataclasses import replace

import pytest

from protoprobe import Finish, Output
from protoprobe.fixtures import SCENARIOS
from protoprobe.probing.asking import ANSWER_TOKENS
from protoprobe.probing.cutting import cut_short, is_cut_early, visible_tokens
from protoprobe.probing.delivery import parallel_on
from protoprobe.probing.outcomes import Inconclusive, Unsupported
from protoprobe.probing.prober import SHORTEST_ANSWER, usable_calls
from protoprobe.probing.values import dictation, schema_for

NOTE = {
    "text": "The harbour opens at six, the first ferry leaves at seven, and the fish market closes at noon; "
    "bring a coat, since the wind turns north in the afternoon and the last ferry is often late."
}
SHARES = (0.5, 0.7, 0.6)
LONG_ENOUGH = 36  # Tokens, for each share of them to be a limit that every dialect accepts.


@contextmanager
def pinning():
    """A strict schema can make a terse model write at length. Its refusal says nothing about limits."""
    try:
        yield
    except Unsupported:
        raise Inconclusive("the model's answer is too short to cut, and no schema can lengthen it") from None


def cut_long_answer(provider, scenario, **options):
    prompt, control = provider.first(
        scenario, lambda reply: visible_tokens(reply) >= LONG_ENOUGH, "write at length", length=64
    )
    cut_short(provider, prompt, control, SHARES, **scenario.options, **options)


def test_cut_text(provider):
    """Text stops at the token limit, and the finish reason says so."""
    cut_long_answer(provider, SCENARIOS["counting"])


def test_cut_json(provider):
    """JSON output stops at the token limit, and the finish reason says so."""
    try:
        cut_long_answer(provider, SCENARIOS["long_json"])
    except Inconclusive:
        with pinning():
            pinned = {"output": Output(schema_for(NOTE, pinned=True))}
            cut_long_answer(provider, replace(SCENARIOS["long_json"], options=pinned))


def test_cut_call(provider):
    """A call that the limit cuts is reported as cut, not passed off as finished or closed into valid JSON."""
    prompt, control = provider.elicit(dictation(NOTE, schema_for(NOTE)))
    options = provider.last_options
    if visible_tokens(control) < LONG_ENOUGH:
        with suppress(Unsupported):  # The short call may still do.
            prompt, control = provider.elicit(dictation(NOTE, schema_for(NOTE, pinned=True), strict=True))
            options = provider.last_options
    cut_short(provider, prompt, control, SHARES, **options)


def test_cut_second_call(provider):
    """When the limit falls in the second of two calls, the first is whole and the cut is reported."""
    scenario, options = SCENARIOS["two_cities"], parallel_on(provider)
    prompt, control = provider.elicit(scenario, calls=2, **options)
    if visible_tokens(control) <= SHORTEST_ANSWER + len(SHARES):
        with pinning():
            tool = replace(scenario.tools[0], parameters=schema_for(NOTE, pinned=True), strict=True)
            prompt, control = provider.elicit(scenario, calls=2, tools=[tool], **options)
    cut_short(provider, prompt, control, (0.85, 0.75, 0.8), **provider.last_options)
    provider.assume(usable_calls(provider.last.reply), "the limit fell in the first call")


@pytest.mark.parametrize("scenario", ["greeting", "weather"], ids=["text", "call"])
def test_uncut_reply_is_not_reported_cut(provider, scenario):
    """A reply that ends far short of the token limit does not say that it was cut off."""
    for reply in provider.replies(SCENARIOS[scenario]):
        if reply.finished:
            provider.assume(reply.tool_calls or scenario == "greeting", "the model did not call")
            return
        if reply.finish is Finish.FILTERED:
            provider.warn("the finish reason for a content filter, on a harmless prompt", "a normal finish")
        provider.assume(is_cut_early(reply, ANSWER_TOKENS), "the model did not finish")
    provider.require(
        False,
        received=f"the finish reason for length in every wording, the last after {reply.usage.output} tokens",
        expected=f"a normal finish, under a limit of {ANSWER_TOKENS} or more",
    )


def test_standard_limit_field(provider):
    """The dialect's standard token-limit field is honoured or refused, even where another name works."""
    cut_long_answer(
        provider, SCENARIOS["counting"], standard_limit_field=True, without={"standard_limit_field": False}
    )
