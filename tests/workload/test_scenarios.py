"""Scenario files, and playing a scenario."""

import json
from dataclasses import replace
from functools import partial

import pytest
from support.serving import error

from protoprobe.core.behaviour import Behaviour, Kind, Stage
from protoprobe.core.errors import UsageError
from protoprobe.core.metaschema import check_schema
from protoprobe.core.reply import Reply
from protoprobe.core.request import Assistant, Call, Output, Result, System, Tool, User
from protoprobe.probing.play import play
from protoprobe.probing.scenarios import built_in, common, load_fixtures
from protoprobe.reference.service import respond

# Stored files must open in every later release: add to this, and change nothing in it.
FORMAT_1 = """
format: 1
description: Everything.
schemas:
  place: {type: object, properties: {country: {enum: [NO, SE]}}}
tools:
  alias: {name: find, description: Find., parameters: {type: object}, strict: false}
scenarios:
  everything:
    description: All of it.
    system: Be brief.
    history:
      - developer: Be kind.
      - user: Hello
      - assistant: Looking.
        reasoning: Hm.
        calls: [{name: find, arguments: {at: 09:30}, id: one}, {name: inline, arguments: "{ }"}]
      - {result: {ok: true}, call_id: call00001}
      - {result: Broken., is_error: true, as_parts: true}
    prompts: Again?
    tools: [alias, {name: inline}]
    strict: true
    tool_choice: {name: find}
    parallel: false
    output: {schema: place, name: where, strict: false}
    max_tokens: 50
    temperature: 0
    thinking: false
    stream: true
    expect: {calls: [{name: find, arguments: {day: 2027-01-06}}], output: {country: NO}, text_contains: [a]}
"""


@pytest.fixture
def scenario(saved):
    return lambda text: load_fixtures(saved("s.yaml", f"scenarios:\n  s: {{{text}}}"), common()).scenarios[
        "s"
    ]


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")])
def test_every_field_of_format_1(saved, save):
    loaded = load_fixtures(saved("s.yaml", save(FORMAT_1)), common()).scenarios["everything"]
    calls = (Call("one", "find", {"at": "09:30"}, '{"at":"09:30"}'), Call("call00001", "inline", {}, "{ }"))
    assert loaded.conversations == [
        [
            System("Be brief."),
            System("Be kind.", developer=True),
            User("Hello"),
            Assistant("Looking.", calls, "Hm."),
            Result("call00001", "inline", '{"ok":true}'),
            Result("one", "find", "Broken.", is_error=True, as_parts=True),
            User("Again?"),
        ]
    ]
    find = Tool("find", "Find.", {"type": "object"}, strict=True)
    assert loaded.options == {
        "tools": [find, Tool("inline", strict=True)],
        "tool_choice": find,
        "parallel": False,
        "output": Output(
            {"type": "object", "properties": {"country": {"enum": ["NO", "SE"]}}}, "where", True
        ),
        "max_tokens": 50,
        "temperature": 0,
        "thinking": False,
    }
    assert (loaded.stream, loaded.expect.calls[0].arguments) == (True, {"day": "2027-01-06"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prompt: Hi", "unknown field `prompt`"),
        ("tools: [get_weather]", "give `prompts`"),
        ("prompts: Hi, tools: [get_wether]", "Did you mean get_weather"),
        ("prompts: Hi, tools: [get_time, get_time]", "two of its tools"),
        ("prompts: Hi, tool_choice: required", "need `tools`"),
        ("prompts: Hi, tools: [get_time], expect: {calls: [{name: x}]}", "unknown expected call 'x'"),
        (
            "prompts: Hi, tools: [{name: t, parameters: {properties: {a: {type: str}}}}]",
            "#/properties/a/type",
        ),
        ("prompts: Hi, output: {schema: {$defs: {a: {required: yes}}}}", r"#/\$defs/a/required"),
        ("prompts: Hi, output: {schema: {$ref: '#/$defs/gone'}}", "points at nothing"),
        ("prompts: Hi, history: [{calls: [{name: f}]}]", "the call to f needs a `result`"),
        ("history: [{user: Hi}, {result: x}]", r"history\[1\]: this result answers no call"),
        ("history: [{user: Hi, assistant: Ho}]", "exactly one of"),
    ],
)
def test_a_fault_is_named_with_its_place(scenario, text, message):
    with pytest.raises(UsageError, match=f"s.yaml: scenario s: .*{message}"):
        scenario(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2, "new": 1}', "upgrade"),
        ('{"scenarios": {}, "scenarios": {}}', "twice"),
        ("{\n,", "line 2"),
    ],
)
def test_faults_in_json(saved, text, message):
    with pytest.raises(UsageError, match=message):
        load_fixtures(saved("s.json", text), common())


def test_built_in_schemas_are_valid():
    tools = [*built_in().tools.values(), *(t for each in built_in().scenarios.values() for t in each.tools)]
    schemas = {
        json.dumps(schema) for schema in [*built_in().schemas.values(), *(t.parameters for t in tools)]
    }
    assert len(schemas) > 5
    for schema in schemas:
        check_schema(json.loads(schema) or {})


def model_that(alter):
    return partial(respond, behaviours=[Behaviour("odd", Kind.MODEL, "", Stage.MODEL, alter, None, None)])


TWO_CITIES = "tools: [get_weather], prompts: Get the weather for Oslo and for Lima."


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (
            TWO_CITIES
            + ", expect: {calls: [{name: get_weather}, {name: get_weather, arguments: {city: Oslo}}]}",
            "pass",
        ),
        (TWO_CITIES + ", expect: {calls: [{name: get_weather}]}", "inconclusive"),
        (TWO_CITIES + ", expect: {calls: []}", "inconclusive"),
        ("tools: [get_time], prompts: [Hi, Time in Lima], expect: {calls: [{name: get_time}]}", "pass"),
        ("prompts: Hi, output: ticket, expect: {output: {queue: qz7k}}", "pass"),
        ("prompts: Hi, output: ticket, expect: {output: {urgent: 1}}", "inconclusive"),
        ("prompts: Hi, expect: {text_contains: SIMULATED}", "pass"),
        ("prompts: Hi, expect: {text_contains: [simulated, real]}", "inconclusive"),
    ],
)
def test_falling_short_is_a_note(verify, scenario, text, verdict):
    result = verify(lambda provider: play(provider, scenario(text)))
    assert result.verdict == verdict
    assert [finding.level for finding in result.findings] == ([] if verdict == "pass" else ["note"])


WEATHER = "tools: [get_time, get_weather], prompts: Weather in Oslo, expect: {calls: [{name: get_weather}]}"


def test_a_shy_model_is_forced(verify, scenario):
    result = verify(lambda provider: play(provider, scenario(WEATHER)), model_that(lambda *_: Reply("No.")))
    assert (result.verdict, [f.message for f in result.findings]) == (
        "pass",
        ["the expected call only when it was forced"],
    )


def test_a_shy_model_that_cannot_be_forced_is_inconclusive(verify, scenario):
    def responder(url, body):
        return error(400, "no") if b"tool_choice" in body else model_that(lambda *_: Reply("No."))(url, body)

    assert verify(lambda provider: play(provider, scenario(WEATHER)), responder).verdict == "inconclusive"


def test_a_broken_rule_fails_though_the_expectation_is_met(verify, scenario):
    without_ids = model_that(lambda _, r: replace(r, tool_calls=[replace(c, id="") for c in r.tool_calls]))
    result = verify(lambda provider: play(provider, scenario(WEATHER)), without_ids)
    assert (result.verdict, result.findings[0].rule) == ("fail", "call_has_an_id")
