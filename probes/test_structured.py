"""JSON mode and output schemas. The prompt asks for something else, so only the server can make it JSON."""

import pytest

from protoprobe import Finish, Output
from protoprobe.core.jsontext import is_json, loads
from protoprobe.fixtures import SCENARIOS, SCHEMAS
from protoprobe.probing.delivery import call_and_results
from protoprobe.probing.prober import is_prose
from protoprobe.probing.values import schema_for

TICKET = Output(SCHEMAS["ticket"], "ticket")


def finish_output(provider, scenario, output):
    provider.first(
        SCENARIOS[scenario], lambda reply: reply.finish is Finish.STOP and reply.text, "finish", output=output
    )


def overrule_the_model(provider, scenario, habit, what):
    """Find a prompt on which the model shows `habit` when left alone, and ask it again in JSON mode."""
    scenario, verified = SCENARIOS[scenario], False
    for prompt in scenario.conversations:
        reply = provider.ask(prompt, output=Output(), length=96)
        if provider.has_failed:
            return
        if reply.finish is Finish.STOP and reply.text and not verified:
            verified = habit(provider.ask(prompt, length=96))
    provider.assume(verified, f"no prompt drew {what} without JSON mode and a finished answer with it")


def test_json_mode_overrides_the_prompt(provider):
    """In JSON mode the answer is JSON, even when the prompt asks for plain words."""
    overrule_the_model(provider, "against_json", lambda reply: not is_json(reply.text), "plain words")


def test_json_mode_allows_no_fence(provider):
    """In JSON mode the answer is bare JSON, even when the prompt asks for a code fence."""
    overrule_the_model(provider, "fenced_json", lambda reply: "```" in reply.text, "a code fence")


@pytest.mark.smoke_when("whole")
def test_schema_overrides_the_prompt(provider):
    """Output fits a strict schema whose keys and values the prompt never mentions."""
    finish_output(provider, "against_the_schema", TICKET)


def test_schema_overrides_dictated_values(provider):
    """Output fits a strict schema, even when the prompt dictates other values and keys."""
    reply = provider.ask(SCENARIOS["against_the_schema"].conversations[1], output=TICKET)
    provider.assume(reply.finish is Finish.STOP and reply.text, "the model did not finish")


def test_nested_schema(provider):
    """A strict schema holds inside nested objects and arrays."""
    finish_output(provider, "against_the_schema", Output(SCHEMAS["parcel"], "parcel"))


def test_chinese_schema(provider):
    """Chinese keys and values with emoji in a strict schema come out intact."""
    finish_output(provider, "against_the_schema", Output(SCHEMAS["greeting_zh"], "greeting"))


def test_values_arrive_unchanged(provider):
    """Spaces, entities, strings of digits, large integers and null in output are not tidied or converted."""
    values = {"text": "  a && b &lt; c ", "zip": "00742", "count": 9007199254740993, "note": None}
    finish_output(provider, "against_the_schema", Output(schema_for(values, pinned=True), "record"))


def test_keys_keep_the_schemas_order(provider):
    """Keys are generated in the schema's order, so that an explanation can come before its answer."""
    order = list(SCHEMAS["ordered"]["properties"])
    _, reply = provider.prose(SCENARIOS["against_the_schema"], output=Output(SCHEMAS["ordered"], "ordered"))
    if not provider.has_failed and list(loads(reply.final_text)) != order:
        provider.warn(f"the keys {list(loads(reply.final_text))}", str(order))


def test_schema_that_is_not_strict(provider):
    """Without strict mode, an output schema is accepted and the answer is still JSON."""
    finish_output(provider, "against_the_schema", Output(SCHEMAS["ticket"], "ticket", strict=False))


# Tools with an output schema can abort llama.cpp b6191, and always do in a stream.
@pytest.mark.last
@pytest.mark.once
def test_schema_after_a_round_trip(provider):
    """The answer that follows a tool result fits the output schema."""
    weather = SCENARIOS["weather"]
    history, results = call_and_results(provider, weather)
    reply = provider.ask([*history, *results], tools=weather.tools, output=TICKET)
    provider.assume(is_prose(reply), "the model did not answer")
