"""What each official stream helper does with each deviation, as the client table tells it."""

from dataclasses import replace
from fnmatch import fnmatchcase

import pytest
from support.simulating import CALLS, CLOCK, WEATHER, asking, simulate

from protoprobe.clients.catalogue import CLIENTS
from protoprobe.clients.survey import count
from protoprobe.report.tables.clients import tables
from protoprobe.runs.clients import Survival
from protoprobe.runs.model import FORMAT, ProviderInfo, Run

pytestmark = pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")

TWO = replace(CALLS, stream=True, stream_usage=True)  # Reasoning, text and two calls.
ONE = asking("Call get_weather for Oslo.", tools=[WEATHER], stream=True)
STRICT = replace(TWO, tools=[WEATHER.strictly()])
BARE = asking("Call get_time.", tools=[CLOCK], stream=True)
BARE_STRICT = replace(
    BARE,
    tools=[replace(CLOCK, parameters=WEATHER.parameters | {"properties": {}, "required": []}, strict=True)],
)
CUT = asking("Count from 1 to 50.", max_tokens=16, stream=True)
SAME = "same"


def crash(exception):
    return f"crashed: {exception}*"


def silent(detail):
    return f"silently different: *{detail}*"


BROKEN = silent("arguments: *passed on although it is no JSON object")
CHAT = [
    ("stream-index-missing", TWO, crash("TypeError")),
    ("stream-index-null", TWO, crash("TypeError")),
    ("stream-choice-index-missing", TWO, crash("TypeError")),
    ("stream-index-not-zero-based", TWO, crash("IndexError")),
    ("stream-index-gap", TWO, crash("IndexError")),
    ("stream-continuation-type-null", TWO, crash("AssertionError")),
    ("stream-continuation-blank-fields", TWO, crash("AssertionError")),
    ("stream-function-late", TWO, crash("AttributeError")),
    ("stream-choice-without-delta", TWO, crash("AttributeError")),
    ("stream-choices-null", TWO, crash("TypeError")),
    ("stream-empty-data-event", TWO, crash("JSONDecodeError")),
    ("stream-object-wrong", TWO, crash("AssertionError")),
    ("stream-events-split-by-one-newline", TWO, crash("AssertionError")),
    ("stream-answered-whole", TWO, crash("AssertionError")),
    ("stream-index-constant", TWO, silent('calls: ?"get_weatherget_weather"?, not')),
    ("stream-index-negative", TWO, silent('calls: ?"get_weatherget_weather"?, not')),
    ("id-on-every-delta", ONE, silent('call id: "call_*call_*", not')),
    ("stream-name-repeated", ONE, silent('call name: "get_weatherget_weather')),
    ("stream-role-repeated", ONE, silent("role: 'assistantassistant")),
    ("stream-arguments-cumulative", TWO, BROKEN),
    # The partial parser meets the second `{` before `json.loads`, whose error is a ValueError too.
    ("stream-arguments-cumulative", STRICT, crash("ValueError")),
    ("stream-arguments-empty-object-prefix", TWO, BROKEN),
    ("stream-arguments-empty-object-prefix", STRICT, crash("JSONDecodeError")),
    ("arguments-as-object", ONE, silent("arguments: {'city': 'Oslo'}, not a string")),
    ("stream-arguments-object-after-blank", ONE, silent('arguments: "", passed on')),
    ("arguments-as-object", STRICT, crash("TypeError")),
    ("arguments-empty-string", BARE, silent('arguments: "", passed on')),
    ("arguments-empty-string", BARE_STRICT, crash("JSONDecodeError")),
    ("stream-object-wrong-once", ONE, BROKEN),
    ("id-missing-or-empty", ONE, silent("call id: none")),
    ("tool-call-type-missing", ONE, silent("call type: None")),
    ("stream-role-missing", ONE, silent("role: None")),
    ("finish-reason-never-set", ONE, silent("finish: none")),
    ("stream-ends-in-mid-arguments", ONE, BROKEN),
    ("stream-ends-in-mid-arguments", STRICT, crash("JSONDecodeError")),
    ("stream-error-without-error-key", ONE, silent("finish: none")),
    ("stream-chunk-after-usage", TWO, silent("usage: none, not")),
    ("stream-last-chunk-open", ONE, silent("finish: none, not calls")),
    ("calls-interleaved", TWO, SAME),
    ("calls-interleaved", STRICT, crash("JSONDecodeError")),
    ("", CUT, "raised by design: LengthFinishReasonError*"),
    ("done-sentinel-missing", TWO, SAME),
    ("comments-and-crlf", TWO, SAME),
    ("keep-alives-and-crlf", TWO, crash("JSONDecodeError")),  # It is the ids before the comments that do it.
    ("stream-content-type-wrong", TWO, SAME),
    ("stream-completion-id-varies", TWO, SAME),
    ("filter-chunk-first", TWO, SAME),
    ("stream-index-as-string", TWO, SAME),
    ("stream-name-late", TWO, SAME),
    ("continuation-fields-null", TWO, SAME),
    ("continuation-fields-empty", TWO, SAME),
]
NOT_COMPLETED = "RuntimeError: Didn't receive a `response.completed` event."
RESPONSES = [
    ("responses-keep-alive-before-created", TWO, crash("RuntimeError")),
    ("responses-item-not-announced", TWO, crash("RuntimeError")),
    ("responses-output-index-reused", TWO, crash("RuntimeError")),
    ("responses-final-response-id-differs", TWO, crash("RuntimeError")),
    ("responses-item-id-unstable", TWO, crash("RuntimeError")),
    ("responses-call-id-unstable", TWO, crash("RuntimeError")),
    ("responses-content-part-not-opened", TWO, crash("IndexError")),
    ("stream-aborts-without-terminal-event", TWO, crash(NOT_COMPLETED)),
    ("", CUT, f"raised by design: {NOT_COMPLETED}"),
    ("responses-fails-in-mid-stream", TWO, f"raised by design: {NOT_COMPLETED}"),
    ("responses-completed-output-empty", TWO, silent("calls: [[]], not")),
    ("responses-completed-output-null", TWO, SAME),
    (
        "responses-first-arguments-delta-lost",
        ONE,
        silent("arguments: *Oslo* at the end, but * while streaming"),
    ),
    ("responses-flat-error-in-mid-stream", TWO, f"raised by design: {NOT_COMPLETED}"),
    ("responses-nested-error-in-mid-stream", TWO, "raised by design: APIError: the upstream went away"),
    ("responses-event-names-missing", TWO, SAME),
    ("responses-sequence-number-missing", TWO, SAME),
    ("responses-arguments-done-left-out", TWO, SAME),
    ("responses-item-never-done", TWO, SAME),
    ("responses-done-marker", TWO, SAME),
    ("responses-keep-alives", TWO, SAME),
]
ANTHROPIC = [
    ("anthropic-event-names-missing", TWO, crash("AssertionError")),
    ("anthropic-message-start-missing", TWO, crash("AssertionError")),
    ("anthropic-block-index-starts-at-one", TWO, crash("IndexError")),
    ("anthropic-tool-start-lost-in-mixed-chunk", TWO, crash("IndexError")),
    ("anthropic-opening-usage-missing", TWO, crash("AttributeError")),
    ("anthropic-closing-usage-missing", TWO, crash("AttributeError")),
    ("anthropic-opening-content-null", TWO, crash("AttributeError")),
    ("anthropic-text-start-lacks-text", TWO, crash("TypeError")),
    ("anthropic-partial-json-is-an-object", TWO, crash("TypeError")),
    ("anthropic-input-in-single-quotes", TWO, crash("ValueError")),
    ("anthropic-done-marker-named", TWO, crash("JSONDecodeError")),
    ("anthropic-input-cut-short", ONE, silent("arguments: {}, made out of")),
    ("anthropic-input-cumulative", ONE, silent('arguments: {"city":{"city":"Oslo"}}, made out of')),
    ("anthropic-input-empty-object-prefix", ONE, silent("arguments: {}, made out of")),
    ("anthropic-input-sent-as-text", ONE, silent("arguments: *Oslo* is dropped")),
    ("anthropic-block-index-reused", TWO, silent('arguments: {}, not {"city":"Oslo"}')),
    ("anthropic-input-is-an-array", ONE, BROKEN),
    ("anthropic-signature-split", TWO, silent("signature: ")),
    ("anthropic-message-delta-missing", TWO, silent("finish: none")),
    ("stream-aborts-without-terminal-event", TWO, silent("finish: none")),
    ("anthropic-block-never-stopped", TWO, SAME),
    ("anthropic-message-stop-missing", TWO, SAME),
    ("anthropic-message-start-repeated", TWO, SAME),
    ("anthropic-input-only-in-start-event", TWO, SAME),
    ("anthropic-blocks-interleaved", TWO, SAME),
    ("anthropic-pings", TWO, SAME),
    ("anthropic-unknown-events", TWO, SAME),
    ("anthropic-bare-done-marker", TWO, SAME),
]
# These three clients have the names of their dialects.
ROWS = [
    pytest.param(client, *row, id=f"{client}-{row[0]}")
    for client, rows in (("openai-chat", CHAT), ("openai-responses", RESPONSES), ("anthropic", ANTHROPIC))
    for row in rows
]


@pytest.mark.parametrize(("client", "behaviour", "asked", "expected"), ROWS)
def test_table_shows_what_the_helper_does(outcome_on, client, behaviour, asked, expected):
    seen = simulate(client, asked, behaviour)
    outcome = outcome_on(client, seen)
    assert fnmatchcase(str(outcome), expected), outcome

    survival = Survival(client=client, recorded=1)
    count(survival, seen, outcome)
    grid, troubles = tables(
        Run(format=FORMAT, results=[], providers=[ProviderInfo(name="p", clients=[survival])])
    )
    assert grid.rows[0][2].endswith(f"{expected.partition(':')[0]} in 1 of 1")
    assert [row[3] for row in troubles.rows] == [outcome.detail] * outcome.fate.is_trouble


@pytest.mark.parametrize("client", [client.name for client in CLIENTS])
@pytest.mark.parametrize("stream", [True, False])
def test_faultless_replies_and_honest_errors_are_no_trouble(outcome_under, client, stream):
    refused = asking("Call a tool.", tool_choice="required")
    cut_call = asking(f'Call get_weather with city = "{"far " * 30}".', tools=[WEATHER], max_tokens=16)
    fates = [
        outcome_under(client, "", replace(request, stream=stream)).fate
        for request in (TWO, STRICT, BARE, refused, CUT, cut_call)
    ]
    assert fates[:4] == ["same", "same", "same", "raised by design"]
    assert not any(fate.is_trouble for fate in fates)


@pytest.mark.parametrize(
    ("behaviour", "asked", "langchain", "pydantic_ai"),
    [
        ("stream-index-constant", TWO, silent("arguments: {}, not"), silent("get_weatherget_weather")),
        ("stream-index-missing", TWO, silent("calls: "), SAME),
        ("stream-function-late", ONE, crash("AttributeError"), SAME),
        ("arguments-as-object", ONE, crash("ValidationError"), SAME),
        (
            "arguments-as-object",
            replace(ONE, stream=False),
            crash("ValidationError"),
            crash("ModelInvalidResponseError"),
        ),
        # Both mark the arguments as invalid, and neither passes them on.
        ("stream-arguments-cumulative", ONE, SAME, SAME),
        ("stream-ends-in-mid-arguments", ONE, silent('{"city":"Oslo"}, made out of'), silent("gave none")),
        ("id-missing-or-empty", ONE, silent("call id: none"), SAME),
        ("stream-finish-reason-repeated", ONE, silent("tool_callstool_calls"), SAME),
        ("usage-on-every-chunk", ONE, silent("usage: "), silent("usage: ")),
        ("think-tags-in-content", TWO, SAME, SAME),
        ("stream-role-repeated", ONE, SAME, SAME),
        ("error-in-mid-stream", TWO, "raised by design: *went away*", "raised by design: *went away*"),
    ],
)
def test_frameworks(outcome_under, behaviour, asked, langchain, pydantic_ai):
    for client, expected in (("langchain", langchain), ("pydantic-ai", pydantic_ai)):
        outcome = outcome_under(client, behaviour, asked)
        assert fnmatchcase(str(outcome), expected), (client, outcome)
