"""Each fault draws its own rule, and what a Responses server may send draws none."""

from dataclasses import replace

import pytest
from support.simulating import (
    CALLS,
    CITY,
    WEATHER,
    asking,
    body_of,
    own_behaviours,
    recorded,
    rules_drawn_by,
    rules_of,
    simulate,
)

from protoprobe.core.behaviour import Kind, Stage
from protoprobe.core.reply import Finish
from protoprobe.core.request import Output, Result
from protoprobe.rules import RULES, judge

NAME = "openai-responses"
FAULTS = {name: f for name, f in own_behaviours(NAME).items() if f.stage is not Stage.WIRE_REQUEST}
# What else is then true of the reply.
CONSEQUENCES = {
    "responses-truncation-reported-completed": {"arguments_are_json"},
    "responses-only-the-item-is-incomplete": {"arguments_are_json", "cut_call_is_reported"},
    "responses-output-items-untyped": {
        "json_output_is_json",
        "reply_is_not_empty",
        "output_is_not_swallowed",
    },
    "stream-aborts-without-terminal-event": {"arguments_are_json"},
}
CALL = {
    "type": "function_call",
    "id": "fc_1",
    "call_id": "c_1",
    "name": "get_weather",
    "arguments": '{"city":"Oslo"}',
}


def response(*output, **fields):
    envelope = {"id": "resp_1", "object": "response", "created_at": 1.5, "model": "m", "status": "completed"}
    return envelope | {"output": list(output)} | fields


def message(text, **fields):
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
        **fields,
    }


def stream(*events):
    created = {"type": "response.created", "response": response(status="in_progress")}
    return [event | {"sequence_number": number} for number, event in enumerate([created, *events])]


def item_events(index, item, *deltas, opening=None):
    place = {"output_index": index, "item_id": item["id"]}
    return [
        {"type": "response.output_item.added", "output_index": index, "item": item | (opening or {})},
        *({"type": "response.function_call_arguments.delta", "delta": delta, **place} for delta in deltas),
        {"type": "response.output_item.done", "output_index": index, "item": item},
    ]


def completed(*output):
    return {"type": "response.completed", "response": response(*output)}


def judged(body, **fields):
    request = asking("Hello.", **{"tools": [WEATHER], "stream": isinstance(body, list)} | fields)
    return judge(recorded(NAME, body_of(NAME, request), body))


def rules_without_usage(seen):
    return rules_of(seen) - {"usage_is_given_when_asked"}


@pytest.mark.parametrize("name", FAULTS)
def test_fault_draws_its_rule_and_no_other(name):
    assert rules_drawn_by(NAME, name) - CONSEQUENCES.get(name, set()) == {FAULTS[name].shown_by}


def test_every_rule_has_a_fault():
    assert {id for id in RULES if id.startswith("responses_")} <= {
        fault.shown_by for fault in FAULTS.values()
    }


@pytest.mark.parametrize("name", ["", *own_behaviours(NAME, Kind.STYLE)])
def test_style_draws_nothing(name):
    assert rules_drawn_by(NAME, name) == set()


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("", 200),
        ("responses-history-items-rejected", 400),
        ("responses-encrypted-reasoning-not-replayable", 400),
        ("responses-reasoning-id-not-found", 404),
    ],
)
def test_second_turn(name, status):
    reply = simulate(NAME, CALLS, name).reply
    messages = [*CALLS.messages, reply.turn, *(Result.of(call, "snow") for call in reply.tool_calls)]
    assert simulate(NAME, replace(CALLS, messages=messages), name).exchange.status == status


def test_response_with_only_reasoning():
    seen = simulate(NAME, replace(CALLS, max_tokens=16), "responses-incomplete-holds-only-reasoning")
    assert [item["type"] for item in seen.wire.output] == ["reasoning"]
    assert (rules_of(seen), seen.reply.finish) == (set(), Finish.LENGTH)


@pytest.mark.parametrize(
    ("body", "finish"),
    [
        (response(status="queued"), Finish.OTHER),
        (response(status="in_progress", background=True), Finish.OTHER),
        (response(status="incomplete", incomplete_details={"reason": "content_filter"}), Finish.FILTERED),
        (
            response(
                CALL | {"arguments": "{"}, status="incomplete", incomplete_details={"reason": "steered"}
            ),
            Finish.LENGTH,
        ),
        (response({"type": "web_search_call", "id": "ws_1", "status": "incomplete"}), Finish.STOP),
        (
            response({"type": "custom_tool_call", "call_id": "c", "name": "sql", "input": "SELECT"}),
            Finish.STOP,
        ),
        (response({"type": "mcp_approval_request", "id": "m", "name": "f", "arguments": "{}"}), Finish.STOP),
        (response(CALL, error={"code": "", "message": ""}), Finish.CALLS),
    ],
)
def test_legal_reply_to_a_required_choice(body, finish):
    seen = judged(body, tool_choice="required")
    assert (rules_of(seen), seen.reply.finish) == (set(), finish)


def test_unfinished_response_that_nobody_can_fetch():
    assert rules_of(judged(response(message("Hi"), status="in_progress"))) == {"finish_is_given"}


def test_json_output_is_the_final_message():
    commentary = message("Let me think.", phase="commentary")
    seen = judged(response(commentary, message('{"city":"Oslo"}', phase="final_answer")), output=Output(CITY))
    assert (rules_of(seen), seen.reply.text) == (set(), 'Let me think.{"city":"Oslo"}')
    assert rules_of(judged(response(commentary, message("{}")), output=Output(CITY))) == {
        "strict_output_fits_the_schema"
    }
    assert rules_of(judged(response(message("Sure."), message("{}")), output=Output())) == {
        "json_output_is_json"
    }


def test_events_of_hosted_tools_are_passed_over():
    search = {"type": "mcp_call", "id": "mcp_1"}
    added, done = item_events(0, search)
    delta = {"type": "response.mcp_call_arguments.delta", "output_index": 0, "item_id": "mcp_1", "delta": "{"}
    call = item_events(1, CALL, '{"city": ', '"Oslo"}', opening={"arguments": ""})
    seen = judged(stream(added, delta, done, *call, completed(search, CALL)))
    assert (rules_without_usage(seen), len(seen.reply.tool_calls), seen.reply.other_calls) == (set(), 1, 1)


@pytest.mark.parametrize(
    ("events", "rule"),
    [
        ([completed(CALL)], "responses_item_is_announced"),
        (
            [*item_events(0, CALL), completed(message("Hi") | {"content": []})],
            "responses_final_output_is_complete",
        ),
        (
            [*item_events(0, CALL), {"type": "response.completed", "response": response(output=None)}],
            "responses_final_output_is_not_null",
        ),
        (
            [*item_events(0, CALL, CALL["arguments"], opening={"arguments": "{}"}), completed(CALL)],
            "responses_arguments_agree",
        ),
        (
            [*item_events(0, CALL), completed(CALL | {"arguments": '{"city":"Lima"}'})],
            "responses_arguments_agree",
        ),
        (
            [*item_events(0, CALL, opening={"call_id": "other"}), completed(CALL)],
            "responses_item_id_is_stable",
        ),
        (
            [*item_events(0, CALL | {"id": None}, opening={"id": "fc_1"}), completed(CALL)],
            "responses_event_names_its_item",
        ),
        ([*item_events(0, CALL, opening={"type": None}), completed(CALL)], "responses_item_id_is_stable"),
        ([*item_events(None, CALL), completed(CALL)], "responses_event_has_its_index"),
        ([completed(CALL), *item_events(0, CALL)], "responses_terminal_event_comes_last"),
    ],
)
def test_broken_call(events, rule):
    seen = judged(stream(*events))
    assert (rules_without_usage(seen), len(seen.reply.tool_calls)) == ({rule}, 1)


@pytest.mark.parametrize(
    "failure",
    [
        {"type": "error", "code": "server_error", "message": "Sorry."},
        {"type": "error", "error": {"message": "Sorry."}},
        {"type": "response.failed", "response": response(status="failed", error={"message": "Sorry."})},
    ],
)
def test_error_after_the_start_keeps_the_protocol(failure):
    seen = judged(stream(failure))
    assert (rules_of(seen), seen.reply.error) == ({"stream_runs_to_its_end"}, "Sorry.")
    assert rules_of(judged([failure])) == {"failure_has_an_error_status"}


@pytest.mark.parametrize("route", ["input_tokens", "compact", "resp_1?stream=true&starting_after=4"])
def test_side_route_is_not_judged_as_a_reply(route):
    exchange = recorded(NAME, None, {"object": "other"})
    assert rules_of(judge(replace(exchange, url=f"{exchange.url}/{route}"))) == set()


def test_parallel_calls_with_no_index_and_no_item_id_are_told_apart_by_call_id():
    calls = [
        {key: v for key, v in CALL.items() if key != "id"} | {"call_id": id} for id in ("call_a", "call_b")
    ]
    added = [{"type": "response.output_item.added", "item": call} for call in calls]
    done = [{"type": "response.output_item.done", "item": call} for call in calls]
    seen = judged(stream(*added, *done, completed(*calls)))
    assert rules_without_usage(seen) == {"responses_event_has_its_index", "calls_are_not_duplicates"}
    assert [call.id for call in seen.reply.tool_calls] == ["call_a", "call_b"]
