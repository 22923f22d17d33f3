"""Thinking, and the state that it leaves in the history."""

from dataclasses import replace

import pytest

from protoprobe import Output
from protoprobe.core.jsontext import excerpt
from protoprobe.fixtures import SCENARIOS, SCHEMAS, TOOLS
from protoprobe.probing.counting import PADDING, message_is_seen
from protoprobe.probing.delivery import call_and_results, deliver, rebuilt_round
from protoprobe.probing.outcomes import Unsupported
from protoprobe.probing.prober import SHORTEST_ANSWER, made_a_call

WEATHER = SCENARIOS["weather"]
ECHOES = 4


def shows_thought(reply):
    return bool(reply.reasoning.strip() or reply.signature or (reply.usage and reply.usage.reasoning))


def thinking(provider):
    """The options for thinking, once the model has been seen to think."""
    options = {"thinking": True, "length": 2048}
    question = "Is 391 a prime number? Answer yes or no."
    provider.assume(shows_thought(provider.ask(question, **options)), "the model shows no sign of thinking")
    return options


def test_switch_off(provider):
    """With thinking switched off, a model that can think does not."""
    thinking(provider)
    reply = provider.ask("Is 391 a prime number? Answer yes or no.", thinking=False)
    if reply.reasoning.strip():
        received = f"the reasoning {excerpt(reply.reasoning)}"
        is_declared = reply.signature or (reply.usage and reply.usage.reasoning)
        provider.require(not is_declared, received=received, expected="none")
        # Neither signed nor counted, this may be an extra field of a server that has no such switch.
        provider.warn(received, "none")
        provider.assume(False, "the provider shows no sign of knowing the switch")


@pytest.mark.parametrize("choice", ["auto", "required", "named"])
def test_call_while_thinking(provider, choice):
    """Each way of choosing a tool works while the model thinks."""
    chosen = TOOLS["get_weather"] if choice == "named" else choice
    scenario = WEATHER if choice == "auto" else SCENARIOS["small_talk"]
    provider.first(scenario, made_a_call, "finish a call", tool_choice=chosen, **thinking(provider))


def test_none_while_thinking(provider):
    """Calls can be forbidden while the model thinks."""
    provider.prose(WEATHER, tool_choice="none", **thinking(provider))


@pytest.mark.parametrize("switch", ["on", "off"])
def test_output_schema(provider, switch):
    """An output schema holds with thinking on and with it off, and the JSON is in the text."""
    options = thinking(provider) if switch == "on" else {"thinking": False}
    provider.prose(SCENARIOS["against_the_schema"], output=Output(SCHEMAS["ticket"], "ticket"), **options)


def test_state_can_be_sent_back(provider):
    """A turn with reasoning state, echoed verbatim, is accepted every time."""
    options = thinking(provider)
    history, results = call_and_results(provider, WEATHER, **options)
    # Several times, since a router may send each to a different upstream.
    echoes = [
        provider.attempt([*history, *results], tools=WEATHER.tools, fresh=True, **options)
        for _ in range(ECHOES)
    ]
    refusals = [seen for seen in echoes if not seen.answered]
    if len(refusals) == ECHOES and not history[-1].signature:
        stateless = replace(history[-1], echo=None, reasoning="")
        if provider.try_asking([*history[:-1], stateless, *results], tools=WEATHER.tools, **options):
            raise Unsupported(
                f"reasoning is handed out with no state, and then refused ({refusals[0].problem})"
            )
    for seen in refusals:
        provider.require(False, received=seen.problem, expected="an answer", about=seen)


def test_state_reaches_the_model(provider):
    """Reasoning that is sent back within a tool round is shown to the model."""
    (*prompt, turn), results = call_and_results(provider, WEATHER, **thinking(provider))
    provider.assume(turn.reasoning, "the call came with no readable reasoning")
    short, long = (
        [*prompt, replace(turn, echo=None, reasoning=turn.reasoning + more, signature=""), *results]
        for more in ("", PADDING)
    )
    provider.assume(
        provider.try_asking(long, tools=WEATHER.tools, length=SHORTEST_ANSWER), "the reasoning is sealed"
    )
    is_seen = message_is_seen(provider, short, long, tools=WEATHER.tools)
    provider.assume(is_seen is not None, "there is no usable token count")
    if not is_seen:
        provider.warn("the same count of prompt tokens however long the reasoning is", "it kept, or a 4xx")


def test_turn_without_its_state(provider):
    """A turn rebuilt from its standard fields alone, as many frameworks keep it, is accepted."""
    (*prompt, echoed), results = call_and_results(provider, WEATHER)
    bare = replace(echoed, echo=None, text=echoed.text or "", reasoning="", signature="")
    deliver(
        provider,
        [*prompt, bare],
        results,
        tools=WEATHER.tools,
        without={"messages": [*prompt, echoed, *results]},
    )


def test_foreign_reasoning(provider):
    """A history that holds another model's reasoning is accepted."""
    prompt, turn, results = rebuilt_round(provider, WEATHER)
    foreign = replace(turn, reasoning="I should look up the weather.", signature="")
    without = {"messages": [*prompt, turn, *results]}
    provider.ask([*prompt, foreign, *results], tools=WEATHER.tools, length=SHORTEST_ANSWER, without=without)
