"""What holds alike for the three dialects whose arguments are objects."""

from dataclasses import replace

import pytest
from support.shared import real_traffic

from protoprobe.core.behaviour import Kind
from protoprobe.core.errors import Inexpressible
from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import dump_bytes
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Assistant, Call, Echo, Output, Request, Result, Stray, System, Tool, User
from protoprobe.dialects import DIALECTS, dialect_of
from protoprobe.reference.behaviours import all_behaviours
from protoprobe.reference.service import respond
from protoprobe.rules import RULES, judge

THREE = ["gemini", "ollama", "bedrock"]
CITY = {"type": "object", "properties": {"city": {"type": "string", "minLength": 2}}, "required": ["city"]}
WEATHER, CLOCK = Tool("get_weather", "The weather.", CITY), Tool("get_time", "The time.", CITY)
DIE = Tool("roll_die", "Roll a die.", {"type": "object", "properties": {}})
OSLO, LIMA = (Call.from_value(city.lower(), "get_weather", {"city": city}) for city in ("Oslo", "Lima"))

GREETING = Request(messages=[User("Hello.")], model="some/model:1")
ONE_CALL = replace(GREETING, messages=[User("What is the weather in Oslo?")], tools=[WEATHER, CLOCK])
TWO_CALLS = replace(ONE_CALL, messages=[User("What is the weather in Oslo and in Lima?")])
SITUATIONS = [
    GREETING,
    replace(GREETING, thinking=True),
    replace(GREETING, output=Output(CITY)),
    replace(GREETING, messages=[Stray("narrator", "Hello.")]),
    replace(GREETING, messages=[User("Call roll_die.")], tools=[DIE]),
    ONE_CALL,
    replace(ONE_CALL, tool_choice=CLOCK),
    replace(ONE_CALL, max_tokens=4),
    replace(TWO_CALLS, thinking=True),
]

OWN = [
    pytest.param(dialect, each, id=f"{dialect}-{each.name}")
    for dialect in THREE
    for each in all_behaviours()
    if each.hook.__module__.startswith(f"protoprobe.dialects.{dialect}.")
]

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
each_dialect = pytest.mark.parametrize("dialect", THREE)


def written(dialect, request):
    return DIALECTS[dialect].write_request(request, DIALECTS[dialect].token_limit_fields[0])


def reread(dialect, request):
    return DIALECTS[dialect].read_request(*written(dialect, request))


def judged(dialect, path, body, status, content_type, chunks):
    exchange = Exchange(id="x", dialect=dialect, provider="p", url=path, request_body=body, status=status)
    exchange.headers, exchange.body = {"content-type": content_type}, b"".join(chunks)
    return judge(exchange)


def asked(dialect, request, *behaviours):
    path, body = written(dialect, request)
    response = respond(path, dump_bytes(body), behaviours)
    return judged(dialect, path, body, response.status, response.content_type, response.chunks)


def served(dialect, request, reply):
    draft = DIALECTS[dialect].write_reply(request, reply)
    chunks = map(DIALECTS[dialect].frame if draft.streamed else dump_bytes, draft.events)
    return judged(dialect, *written(dialect, request), draft.status, draft.content_type, chunks)


def rules_fired(dialect, *behaviours):
    fired = set()
    for request in (replace(each, stream=stream) for each in SITUATIONS for stream in (False, True)):
        if not (dialect == "ollama" and request.tool_choice):
            fired |= {finding.rule for finding in asked(dialect, request, *behaviours).reply.findings}
    return fired


@each_dialect
def test_the_reference_provider_breaks_no_rule(dialect):
    assert rules_fired(dialect) == set()


@pytest.mark.parametrize(("dialect", "behaviour"), OWN)
def test_a_fault_fires_its_one_rule_and_a_style_none(dialect, behaviour):
    fired = rules_fired(dialect, behaviour)
    if behaviour.name == "bedrock-content-as-a-string":  # The answer is lost, JSON and all.
        fired -= {"reply_is_not_empty", "output_is_not_swallowed", "json_output_is_json"}
    if behaviour.name == "stream-aborts-without-terminal-event":  # Nothing excuses the cut call any more.
        fired -= {"arguments_are_json"}
    assert fired == ({behaviour.shown_by} if behaviour.kind is Kind.FAULT else set())


@each_dialect
def test_every_rule_has_a_fault(dialect):
    shown = {each.shown_by for each in all_behaviours() if each.applies_to(dialect)}
    shown.add("gemini_call_is_allowed")  # Its request is not a neutral one: see test_gemini.py.
    assert {name for name in RULES if name.startswith(f"{dialect}_")} <= shown


@each_dialect
@both_ways
def test_a_request_reads_back_as_written(dialect, stream):
    turn = Assistant("Looking.", [OSLO, LIMA], "Two cities.")
    results = [Result.of(LIMA, "", is_error=dialect != "ollama"), Result.of(OSLO, "晴 🌧️")]
    request = Request(
        model="team/model:1",
        messages=[
            System("Be brief."),
            User("Weather?"),
            turn,
            *results,
            User("Thanks."),
            Stray("odd", "Hm."),
        ],
        tools=[WEATHER, CLOCK],
        output=Output(CITY),
        max_tokens=50,
        temperature=0,
        thinking=False,
        stream=stream,
        stream_usage=stream,
    )
    read = reread(dialect, request)
    read.messages[2] = replace(read.messages[2], echo=None, signature="")
    assert read == request
    assert dialect_of("http://localhost" + written(dialect, request)[0]).name == dialect


@pytest.mark.parametrize("dialect", ["gemini", "bedrock"])
@pytest.mark.parametrize(
    "changes",
    [
        {"tool_choice": "required"},
        {"tool_choice": Tool(CLOCK.name)},
        {"tools": [WEATHER.strictly()]},
        {"thinking": True},
    ],
)
def test_guarantees_read_back_as_written(dialect, changes):
    assert reread(dialect, replace(ONE_CALL, **changes)) == replace(ONE_CALL, **changes)


@each_dialect
def test_defaults_are_not_sent(dialect):
    assert written(dialect, replace(ONE_CALL, tool_choice="auto", parallel=True)) == written(
        dialect, ONE_CALL
    )


@pytest.mark.parametrize(
    ("dialects", "changes"),
    [
        (THREE, {"parallel": False}),
        (THREE, {"messages": [System("Be brief.", developer=True), User("Hi.")]}),
        (THREE, {"messages": [User("Hi."), Assistant(calls=[Call.from_text("a", "get_weather", '{"ci')])]}),
        (["gemini", "bedrock"], {"messages": [User("Hi."), System("Be brief.")]}),
        (["gemini", "ollama"], {"messages": [Assistant(calls=[OSLO]), Result.of(OSLO, "5", as_parts=True)]}),
        (["gemini", "ollama"], {"tools": [WEATHER.strictly()], "tool_choice": "required"}),
        (["ollama", "bedrock"], {"tool_choice": "none"}),
        (["ollama"], {"tool_choice": WEATHER}),
        (["ollama"], {"tools": [WEATHER.strictly()]}),
        (["bedrock"], {"output": Output()}),
        (["bedrock"], {"tools": [], "messages": [Assistant(calls=[OSLO]), Result.of(OSLO, "5")]}),
    ],
)
def test_what_cannot_be_said_is_not_dropped_in_silence(dialects, changes):
    for dialect in dialects:
        with pytest.raises(Inexpressible):
            written(dialect, replace(ONE_CALL, **changes))


@each_dialect
@both_ways
def test_a_turn_goes_back_with_its_reasoning_state(dialect, stream):
    request = replace(TWO_CALLS, thinking=True, stream=stream)
    reply = asked(dialect, request).reply
    assert reply.reasoning and (reply.signature or dialect == "ollama") and len(reply.tool_calls) == 2
    results = [Result.of(call, f"code {n}") for n, call in enumerate(reply.tool_calls)]
    seen = asked(dialect, replace(request, messages=[*request.messages, reply.turn, *results]))
    assert replace(seen.request.messages[1], calls=()) == replace(
        reply.turn, calls=(), text="" if dialect == "ollama" else None
    )
    assert seen.reply.text == "Oslo: code 0\nLima: code 1"


@pytest.mark.parametrize("dialect", ["gemini", "bedrock"])
def test_another_dialects_signature_is_not_sent(dialect):
    turn = Assistant(None, [OSLO], "Hm.", "Zm9yZWlnbg==", Echo("anthropic", {}))
    _, body = written(dialect, replace(ONE_CALL, messages=[User("Hi."), turn]))
    assert b"Zm9yZWlnbg==" not in dump_bytes(body) and b"Oslo" in dump_bytes(body)


@pytest.mark.parametrize("dialect", ["gemini", "ollama"])
def test_results_without_ids_pair_by_name_and_order(dialect):
    calls = [replace(call, id=None) for call in (OSLO, replace(OSLO, name="get_time"), LIMA)]
    results = [
        Result(None, "get_time", "noon"),
        Result(None, "get_weather", "rain"),
        Result(None, "get_weather", "sun"),
    ]
    history = [User("Hi."), Assistant(calls=calls), *results]
    assert (
        asked(dialect, replace(ONE_CALL, messages=history)).reply.text == "Oslo: rain\nOslo: noon\nLima: sun"
    )
    for unpaired in (history[:-1], [*history, results[0]]):
        assert asked(dialect, replace(ONE_CALL, messages=unpaired)).exchange.status == 400


@each_dialect
@both_ways
def test_a_cut_call_is_not_passed_off_as_whole(dialect, stream):
    reply = asked(dialect, replace(ONE_CALL, max_tokens=4, stream=stream)).reply
    assert reply.finish is Finish.LENGTH
    assert [call.arguments for call in reply.tool_calls] == [None] * (stream and dialect == "bedrock")


@each_dialect
@both_ways
@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"finish": None}, "finish_is_given"),
        ({"tool_calls": [Call.from_text("a", "get_weather", "{'city': 1}")]}, "arguments_are_json"),
        ({"tool_calls": [Call.from_text("a", "get_weather", "[1]")]}, "arguments_are_an_object"),
        ({"tool_calls": [Call.from_value("a", "get_weather", OSLO.raw)]}, "arguments_are_an_object"),
        ({"tool_calls": [OSLO, replace(LIMA, id=OSLO.id)]}, "call_ids_are_distinct"),
    ],
)
def test_damage_to_a_neutral_reply_reaches_the_wire(dialect, stream, changes, rule):
    reply = replace(Reply(tool_calls=[OSLO], finish=Finish.CALLS, usage=Usage(5, 5, total=10)), **changes)
    assert [f.rule for f in served(dialect, replace(ONE_CALL, stream=stream), reply).reply.findings] == [rule]


@each_dialect
@both_ways
def test_a_failed_generation_is_not_served_as_a_success(dialect, stream):
    seen = served(dialect, replace(ONE_CALL, stream=stream), Reply(finish=Finish.FAILED, usage=Usage(5, 0)))
    assert seen.exchange.status == 500 if dialect == "ollama" else seen.reply.finish is Finish.FAILED


TRUE_FINDINGS = {
    "gemini": set(),
    "ollama": set(),
    "bedrock": {
        # Nova Micro answers in words although the choice is `any`.
        ("2e086e1ccdfa", "error", "required_choice_makes_a_call"),
        # The answer opens with a stray `<think>`.
        ("a52440fb4dcd", "warning", "text_has_no_reasoning_tags"),
    },
}


@each_dialect
def test_the_owners_traffic_has_only_true_findings(dialect):
    readings = [judge(exchange) for exchange in real_traffic(dialect)]
    found = {
        (f.exchange, f.level, f.rule) for seen in readings for f in seen.reply.findings if f.level != "note"
    }
    assert found == TRUE_FINDINGS[dialect]
    assert all(dialect_of(seen.exchange.url).name == dialect for seen in readings)
    assert all(seen.answered == seen.exchange.succeeded for seen in readings)
    assert all(seen.reply.error for seen in readings if not seen.exchange.succeeded)
    with_calls = sum(
        bool(seen.reply.tool_calls or seen.reply.other_calls * (dialect == "bedrock")) for seen in readings
    )
    assert with_calls == {"gemini": 163, "ollama": 12, "bedrock": 65}[dialect]
