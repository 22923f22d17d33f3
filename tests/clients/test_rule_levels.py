"""Each rule's level agrees with what real clients do, under every fault and style of the wire."""

from dataclasses import replace
from functools import cache

import pytest
from support.shared import real_traffic
from support.simulating import CALLS, CLOCK, WEATHER, asking, rules_of, simulate

from protoprobe.clients.catalogue import CLIENTS
from protoprobe.core.behaviour import Kind, Stage
from protoprobe.core.request import Output
from protoprobe.dialects import dialect_of
from protoprobe.reference.behaviours import all_behaviours
from protoprobe.rules import RULES, judge

pytestmark = pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")

OFFICIAL = ["openai-chat", "openai-responses", "anthropic"]
STRICT = replace(CALLS, tools=[WEATHER.strictly()], stream=True, stream_usage=True)
SITUATIONS = [
    STRICT,
    replace(STRICT, stream=False),
    asking("Call get_time.", tools=[CLOCK], tool_choice="required", stream=True),
    asking("Name a city.", output=Output(WEATHER.parameters)),
    asking(f'Call get_weather with city = "{"😀 far " * 9}".', tools=[WEATHER], max_tokens=16, stream=True),
    asking("Call a tool.", tool_choice="required"),
    asking("Call a tool.", tool_choice="required", stream=True),
]
# The official SDK is harmed, and the finding is below an error all the same. docs/clients.md gives the reasons.
LENIENT = {
    "chat_call_id_is_sent_once",
    "chat_content_is_text",
    "chat_role_is_sent_once",
    "chat_strict_calls_do_not_interleave",
    "chat_usage_comes_once_and_last",
    "openai_event_has_data",
}
# Every client returns what was sent, and that is what breaks the agent, at once or in its next request.
HARMFUL_AS_SENT = {
    "anthropic_call_input_is_streamed",
    "anthropic_forced_call_is_reported",
    "finish_reports_the_calls",
    "responses_item_ids_are_distinct",
    "responses_output_is_a_list",
}
HARMFUL_AS_SENT_BY_DIALECT = {
    "openai-responses": {"failure_has_an_error_status"},
    "anthropic": {"failure_has_an_error_status", "anthropic_call_has_an_input"},
}
# They need text in another alphabet, or a long wait.
NOT_DRAWN_OUT = {"body-in-a-legacy-encoding", "stream-arguments-buffered-silently"}


@cache
def wire_behaviours(dialect):
    return [
        each
        for each in all_behaviours()
        if each.applies_to(dialect)
        and each.kind in (Kind.FAULT, Kind.STYLE)
        and each.stage in (Stage.WIRE, Stage.WIRE_ERROR, Stage.BYTES)
        and each.name not in NOT_DRAWN_OUT
    ]


@cache
def readings(dialect, name):
    """The first situation, and each other one in which the behaviour draws other findings."""
    drawn = {}
    for request in SITUATIONS:
        seen = simulate(dialect, request, name)
        drawn.setdefault(frozenset(rules_of(seen)), seen)
    return list(drawn.values())


@pytest.mark.parametrize("dialect", OFFICIAL)
def test_harm_to_the_official_sdk_draws_an_error(outcome_on, dialect):
    unexplained = {}
    for behaviour in wire_behaviours(dialect):
        for seen in readings(dialect, behaviour.name):
            is_explained = rules_of(seen, "error") or rules_of(seen) & LENIENT
            if not is_explained and (outcome := outcome_on(dialect, seen)).fate.is_trouble:
                unexplained[behaviour.name] = str(outcome)
    assert unexplained == {}


@pytest.mark.parametrize("dialect", OFFICIAL)
def test_an_error_harms_some_client(outcome_on, dialect):
    clients = [client.name for client in CLIENTS if client.dialect == dialect]
    errors, harmful = set(), set()
    for behaviour in wire_behaviours(dialect):
        for seen in readings(dialect, behaviour.name):
            for rule in rules_of(seen, "error") & {behaviour.shown_by} - harmful:
                errors.add(rule)
                if any(outcome_on(client, seen).fate.is_trouble for client in clients):
                    harmful.add(rule)
    assert len(errors) > 10
    assert errors - harmful <= HARMFUL_AS_SENT | HARMFUL_AS_SENT_BY_DIALECT.get(dialect, set())


def test_call_with_no_input_and_no_pieces_comes_out_as_none(outcome_under):
    behaviours = "anthropic-tool-start-lacks-input,anthropic-no-arguments-as-empty-delta"
    assert 'arguments: "null"' in outcome_under("anthropic", behaviours, SITUATIONS[2]).detail


def test_lenient_rules_are_below_an_error():
    assert {RULES[rule].level for rule in LENIENT} == {"warning", "note"}


@pytest.mark.parametrize("dialect", OFFICIAL)
def test_real_replies_that_draw_no_finding_are_no_trouble(outcome_on, dialect):
    sample = [judge(each) for each in real_traffic(dialect) if len(each.body) < 10_000 and each.id < "18"]
    clean = [seen for seen in sample if not seen.reply.findings and dialect_of(seen.exchange.url)]
    assert len(clean) > 10
    for client in (client.name for client in CLIENTS if client.dialect == dialect):
        assert [seen.exchange.id for seen in clean if outcome_on(client, seen).fate.is_trouble] == []
