"""Each fault draws its own rule, and what Anthropic may send draws none."""

from dataclasses import replace

import pytest
from support.simulating import (
    SITUATIONS,
    WEATHER,
    asking,
    body_of,
    own_behaviours,
    recorded,
    rules_drawn_by,
    rules_of,
    simulate,
)

from protoprobe.core.behaviour import Kind
from protoprobe.core.reply import Finish, Usage
from protoprobe.rules import RULES, judge

NAME = "anthropic"
FAULTS = own_behaviours(NAME)
# What else is then true of the reply.
CONSEQUENCES = {
    "anthropic-input-sent-as-text": {"arguments_fit_the_schema", "calls_are_not_duplicates"},
    "anthropic-end-turn-with-tool-use": {"anthropic_forced_call_is_reported"},
    "anthropic-tool-input-deltas-dropped": {"arguments_fit_the_schema", "calls_are_not_duplicates"},
    "stream-aborts-without-terminal-event": {"arguments_are_json"},
}
REQUEST = body_of(NAME, asking("Hello.", tools=[WEATHER], stream=True))
USE = {"type": "tool_use", "id": "toolu_1", "name": "get_weather", "input": {}}
OSLO = USE | {"input": {"city": "Oslo"}}
TEXT = {"type": "text", "text": ""}


def start(**fields):
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
    return {
        "type": "message_start",
        "message": message | {"usage": {"input_tokens": 9, "output_tokens": 1}} | fields,
    }


def block(index, opening, *deltas, **stop):
    return [
        {"type": "content_block_start", "index": index, "content_block": opening},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index, **stop},
    ]


def text(piece):
    return {"type": "text_delta", "text": piece}


def arguments(piece):
    return {"type": "input_json_delta", "partial_json": piece}


def end(reason, **usage):
    delta = {"stop_reason": reason, "stop_sequence": None}
    return [
        {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 5} | usage},
        {"type": "message_stop"},
    ]


def judged(*events, request=REQUEST):
    return judge(recorded(NAME, request, list(events)))


@pytest.mark.parametrize("name", FAULTS)
def test_fault_draws_its_rule_and_no_other(name):
    assert rules_drawn_by(NAME, name) - CONSEQUENCES.get(name, set()) == {FAULTS[name].shown_by}


def test_every_rule_has_a_fault():
    assert {id for id in RULES if id.startswith("anthropic_")} <= {
        fault.shown_by for fault in FAULTS.values()
    }


@pytest.mark.parametrize("name", ["", *own_behaviours(NAME, Kind.STYLE)])
def test_style_draws_nothing(name):
    assert rules_drawn_by(NAME, name) == set()


def test_cached_tokens_count_as_input():
    plain, cached = (
        simulate(NAME, SITUATIONS[0], name) for name in ("", "anthropic-input-tokens-leave-out-cache")
    )
    assert cached.wire.assembly.message["usage"]["input_tokens"] == 3
    assert cached.reply.usage == plain.reply.usage
    seen = judged(start(), *block(0, TEXT, text("Hi")), *end("end_turn", cache_read_input_tokens=90))
    assert seen.reply.usage == Usage(input=99, output=5, cached=90)


def test_eager_streaming():
    request = asking("Call get_weather for Oslo.", tools=[replace(WEATHER, eager=True)], stream=True)
    seen = simulate(NAME, request, "anthropic-eager-input-incomplete")
    assert (seen.reply.tool_calls[0].raw, rules_of(seen, "error")) == ('{"city":"Oslo"', set())
    assert simulate(NAME, request, "anthropic-newer-tool-field-rejected").exchange.was_refused


@pytest.mark.parametrize(
    ("events", "finish", "calls"),
    [
        pytest.param(
            [
                start(),
                *block(
                    0, USE | {"type": "server_tool_use", "name": "web_search"}, arguments('{"query":"x"}')
                ),
                *block(1, {"type": "web_search_tool_result", "tool_use_id": "toolu_1", "content": []}),
                *end("pause_turn"),
            ],
            Finish.OTHER,
            0,
            id="server tool, paused",
        ),
        pytest.param(
            [
                start(),
                *block(
                    0, {"type": "compaction", "content": None}, {"type": "compaction_delta", "content": None}
                ),
                *end("compaction"),
            ],
            Finish.OTHER,
            0,
            id="compaction",
        ),
        pytest.param(
            [start(content=[OSLO], stop_reason="tool_use", stop_sequence=None), {"type": "message_stop"}],
            Finish.CALLS,
            1,
            id="call already in message_start",
        ),
        pytest.param(
            [start(), *block(0, OSLO | {"caller": {"type": "code_execution_20260120"}}), *end("tool_use")],
            Finish.CALLS,
            1,
            id="call made by code",
        ),
        pytest.param(
            [
                start(),
                *block(0, USE, arguments('{"ci'), incomplete=True),
                *block(0, {"type": "fallback", "to": {"model": "other"}}),
                *block(1, TEXT, text("Hi")),
                *end("end_turn"),
            ],
            Finish.STOP,
            0,
            id="block taken back",
        ),
        pytest.param(
            [start(), *block(0, USE, arguments('{"ci'))[:-1], *end("max_tokens")],
            Finish.LENGTH,
            1,
            id="cut call with no stop",
        ),
        pytest.param([start(), *end("refusal")], Finish.FILTERED, 0, id="refusal"),
        pytest.param(
            [start(), *block(0, TEXT, text("Hi"), {"type": "new_delta"}), *end("stop_sequence"), "[DONE]"],
            Finish.STOP,
            0,
            id="unknown delta and a bare marker",
        ),
    ],
)
def test_legal_stream(events, finish, calls):
    seen = judged(*events)
    assert (rules_of(seen), seen.reply.finish, len(seen.reply.tool_calls)) == (set(), finish, calls)


def test_model_that_omits_required_arguments_is_only_noted():
    assert rules_of(judged(start(), *block(0, USE, arguments("")), *end("tool_use"))) == {
        "arguments_fit_the_schema"
    }


@pytest.mark.parametrize(
    ("events", "rule"),
    [
        (block(0, TEXT, text("Hi"), arguments('{"city":"Oslo"}')), "anthropic_delta_fits_its_block"),
        (block(0, USE, arguments("{}"), arguments('{"city":"Oslo"}')), "arguments_are_json"),
        (block(0, USE, arguments("[]")), "arguments_are_an_object"),
        (
            block(0, USE, arguments('{"city":"Oslo"}')) + block(0, USE)[1:],
            "anthropic_event_has_an_open_block",
        ),
        (block(None, USE, arguments('{"city":"Oslo"}')), "anthropic_block_index_is_its_position"),
    ],
)
def test_broken_call(events, rule):
    assert rules_of(judged(start(), *events, *end("tool_use"))) == {rule}


def test_result_of_a_server_tool_meets_a_required_choice():
    events = [*block(0, {"type": "mcp_tool_result", "tool_use_id": "earlier"}), *block(1, TEXT, text("Hi"))]
    assert (
        rules_of(
            judged(start(), *events, *end("end_turn"), request=REQUEST | {"tool_choice": {"type": "any"}})
        )
        == set()
    )


def test_error_after_the_start_keeps_the_protocol():
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    assert rules_of(judged(start(), error)) == {"stream_runs_to_its_end"}
    assert rules_of(judged(error)) == {"failure_has_an_error_status"}


def test_counting_tokens_is_not_judged_as_a_reply():
    exchange = recorded(NAME, REQUEST, {"input_tokens": 9})
    assert rules_of(judge(replace(exchange, url=f"{exchange.url}/count_tokens?beta=true"))) == set()
