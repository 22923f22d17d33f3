from dataclasses import dataclass
from datetime import date

import pytest

from protoprobe import Call, ExtractionError, Finish, Reply, Result, UsageError, connect, extract
from protoprobe.agent.extraction import MODES, TOOL_NAME
from protoprobe.core.behaviour import Refusal
from protoprobe.dialects import DIALECTS

GOOD = '{"city": "Oslo", "count": 3}'


@dataclass
class Order:
    city: str
    count: int


@dataclass
class Visit:
    on: date
    note: str = ""


def answering(mode, *texts, name=TOOL_NAME, **fields):
    if mode != "tool":
        return Reply(texts[0], **fields)
    return Reply("", [Call.from_text(f"id{n}", name, text) for n, text in enumerate(texts)], **fields)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "dialect", [name for name in DIALECTS if name != "ollama"]
)  # It cannot force a call.
def test_every_mode_on_every_dialect(dialect, mode):
    with connect("reference", dialect=dialect) as provider:
        got = extract(provider, "Send 3 lamps to Oslo.", Order, mode=mode)
    assert (got.value, got.stage, got.repairs) == (Order("Oslo", 3), "as-sent", ())
    assert got.replies[0].findings == []


def test_each_mode_asks_in_its_own_way(scripted):
    provider = scripted(*(answering(mode, GOOD) for mode in MODES))
    for mode in MODES:
        extract(provider, "Go.", Order, mode=mode)
    asked = [
        (
            '"count"' in request.messages[0].text,
            request.forces_call,
            bool(request.output),
            request.temperature,
        )
        for request in provider.requests
    ]
    assert asked == [(True, False, False, None), (False, True, False, None), (False, False, True, None)]


def test_only_a_schema_that_suits_strict_mode_is_sent_as_strict(scripted):
    provider = scripted(GOOD, '{"value": [{"on": "2027-03-01"}]}')
    extract(provider, "Go.", Order)
    assert extract(provider, "Go.", list[Visit]).value == [Visit(date(2027, 3, 1))]
    assert [request.output.strict for request in provider.requests] == [True, False]


def test_a_schema_that_is_no_object_keeps_its_definitions(scripted):
    schema = {"type": "array", "items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "integer"}}}
    provider = scripted('{"value": ["x"]}', '{"value": [1]}')
    assert extract(provider, "Go.", schema).value == [1]
    assert provider.requests[0].output.schema["type"] == "object"


@pytest.mark.parametrize("mode", MODES)
def test_the_tolerant_parser_saves_a_turn(scripted, mode):
    got = extract(scripted(answering(mode, '{"city": "Oslo", "count": "3",}')), "Go.", Order, mode=mode)
    assert (got.value, got.stage, len(got.replies)) == (Order("Oslo", 3), "parsed", 1)
    assert len(got.repairs) == 2


@pytest.mark.parametrize(
    ("text", "repair"),
    [
        (f'<tool_call>\n{{"name": "{TOOL_NAME}", "arguments": {GOOD}}}\n</tool_call>', "call-in-text"),
        (GOOD, "answer-in-text"),
    ],
)
def test_a_forced_call_that_comes_as_text_is_not_counted_as_sent(scripted, text, repair):
    got = extract(scripted(text), "Go.", Order, mode="tool")
    assert (got.value, got.stage, got.repairs) == (Order("Oslo", 3), "parsed", (repair,))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("text", "finish", "complaint"),
    [
        ('{"city": "Oslo"}', None, "count"),
        ("", None, "no JSON"),
        ('{"city": "Oslo", "count": 1', None, "cannot be used"),
        ('{"city": "Oslo", "count": 1}', Finish.LENGTH, "cut off"),
    ],
)
def test_one_self_repair_turn_at_temperature_zero(scripted, mode, text, finish, complaint):
    provider = scripted(answering(mode, text, finish=finish), answering(mode, GOOD))
    got = extract(provider, "Go.", Order, mode=mode, temperature=0.8)
    assert (got.value, got.stage) == (Order("Oslo", 3), "self-repaired")
    assert [request.temperature for request in provider.requests] == [0.8, 0]
    correction = provider.requests[1].messages[-1]
    assert complaint in correction.text
    assert isinstance(correction, Result) == (mode == "tool")


def test_self_repair_goes_without_a_temperature_that_is_refused(scripted):
    provider = scripted("Sure!", Refusal("temperature is not supported"), GOOD)
    assert extract(provider, "Go.", Order, mode="plain").stage == "self-repaired"
    assert [request.temperature for request in provider.requests] == [None, 0, None]


@pytest.mark.parametrize(
    ("mode", "reply", "options", "requests", "message"),
    [
        ("plain", Reply("Sure!"), {}, 2, "even after a correction"),
        ("plain", Reply("Sure!"), {"self_repair": False}, 1, "no JSON"),
        ("native", Reply(refusal="I will not."), {}, 1, "refused: I will not"),
        ("tool", answering("tool", GOOD, GOOD.replace("3", "4")), {}, 2, "different values"),
        ("tool", answering("tool", GOOD, name="other"), {}, 2, "the only tool"),
    ],
)
def test_no_value_is_guessed(scripted, mode, reply, options, requests, message):
    provider = scripted(reply, reply)
    with pytest.raises(ExtractionError, match=message) as caught:
        extract(provider, "Go.", Order, mode=mode, **options)
    assert len(provider.requests) == len(caught.value.replies) == requests


def test_a_value_that_the_type_rejects_is_repaired(scripted):
    got = extract(scripted('{"on": "soon"}', '{"on": "2027-03-01"}'), "Go.", Visit)
    assert (got.value, got.stage) == (Visit(date(2027, 3, 1)), "self-repaired")


def test_bad_usage_sends_nothing(scripted):
    provider = scripted()
    for shape, options, message in [
        (Order, {"mode": "tools"}, "Did you mean tool"),
        (Order, {"tool_choice": "none"}, "takes no `tool_choice`"),
        ({"type": "objet"}, {}, "at #/type"),
        (Refusal, {}, "no JSON schema"),
    ]:
        with pytest.raises(UsageError, match=message):
            extract(provider, "Go.", shape, **options)
    assert provider.requests == []
