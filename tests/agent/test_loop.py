from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from protoprobe import (
    Assistant,
    Call,
    Finish,
    ProviderError,
    Reply,
    Result,
    System,
    Tool,
    TurnLimitError,
    UsageError,
    User,
    connect,
    run_tools,
    tool,
)
from protoprobe.agent.history import shortened, window
from protoprobe.core.behaviour import Refusal
from protoprobe.core.request import Request
from protoprobe.dialects import DIALECTS
from protoprobe.reference.engine import validate


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    @tool
    def pay(amount: int, on: date | None = None):
        if amount < 0:
            raise ValueError("no refunds")
        paid.append(amount)
        return {"paid": amount, "on": on}

    return pay


def calling(*raws, name="pay", ids="abcdefgh", **fields):
    return Reply("", [Call.from_text(id, name, raw) for id, raw in zip(ids, raws, strict=False)], **fields)


def results(request):
    return [(m.call_id, m.text) for m in request.messages if isinstance(m, Result)]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_round_trip_on_every_dialect(dialect, stream, pay, paid):
    with connect("reference", dialect=dialect) as provider:
        transcript = run_tools(provider, "Call pay with amount = 1200.", tools=[pay], stream=stream)
        assert provider.ask([*transcript.messages, User("Thanks.")], tools=[pay]).text
    assert paid == [1200]
    assert transcript.finished
    assert '"paid":1200' in transcript.text
    assert transcript.messages[1].echo == transcript.replies[0].echo


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_cut_call_never_runs_and_leaves_a_sendable_history(dialect, stream, scripted, pay, paid):
    cut = calling('{"amount": 1}', '{"amount": 12', finish=Finish.LENGTH)
    provider = scripted(cut, "Sorry.", dialect=dialect)
    run_tools(provider, "Go.", tools=[pay], stream=stream)
    assert paid == []
    assert "cut off" in results(provider.requests[1])[0][1]


def test_calls_run_in_order_and_results_are_paired_by_id(scripted, pay, paid):
    provider = scripted(
        calling('{"amount": 2, "on": "2027-03-01"}', '{"amount": 1}', reasoning="Hm."), "Done."
    )
    assert run_tools(provider, "Go.", tools=[pay]).text == "Done."
    assert paid == [2, 1]
    assert results(provider.requests[1]) == [
        ("a", '{"paid":2,"on":"2027-03-01"}'),
        ("b", '{"paid":1,"on":null}'),
    ]
    assert provider.requests[1].messages[1].reasoning == "Hm."


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (calling('{"amount": "lots"}'), "amount"),
        (calling("{}"), "amount"),
        (calling(""), "amount"),
        (calling('{"amount": 1, "tip": 1}'), "tip"),
        (calling('{"amount": 1, "on": "soon"}'), "on: "),
        (calling("[1]"), "invalid"),
        (calling('{"amount": 12'), "invalid"),
        (calling('{"amount": 1}{"amount": 2}'), "two different values"),
        (calling('{"amount": 1, "on": null'), "cut off"),
        (calling('{"amount": 12', finish=Finish.LENGTH), "cut off"),
        (calling('{"amount": 12}', finish=Finish.LENGTH), "cut off"),
        (calling('{"amount": 12}', finish=Finish.FILTERED), "cut off"),
        (calling('{"amount": 1}', name="pya"), "The tools are: pay"),
        (calling('{"amount": 1}', name="pay<|channel|>"), "no tool named"),
        (calling('{"amount": 1}', name=""), "no tool named"),
    ],
)
def test_a_bad_call_never_runs_and_the_model_can_correct_it(scripted, pay, paid, reply, complaint):
    provider = scripted(reply, calling('{"amount": 7}', ids="z"), "Done.")
    transcript = run_tools(provider, "Go.", tools=[pay])
    assert paid == [7]
    assert [(step.ran, step.result.is_error) for step in transcript.steps] == [(False, True), (True, False)]
    assert complaint in results(provider.requests[1])[0][1]


def test_one_bad_call_holds_back_the_whole_turn(scripted, pay, paid):
    provider = scripted(calling('{"amount": 1}', '{"amount": "x"}', '{"amount": 3}'), "Sorry.")
    run_tools(provider, "Go.", tools=[pay])
    assert paid == []
    assert ["another call" in text for _, text in results(provider.requests[1])] == [True, False, True]


@pytest.mark.parametrize("raw", ['{"amount": "5"}', "{'amount': 5,}", '"{\\"amount\\": 5}"'])
def test_arguments_with_one_certain_reading_run(scripted, pay, paid, raw):
    provider = scripted(calling(raw), "Done.")
    run_tools(provider, "Go.", tools=[pay])
    assert paid == [5]
    assert int(provider.requests[1].messages[1].calls[0].arguments["amount"]) == 5


def test_no_argument_text_means_no_arguments(scripted):
    provider = scripted(calling("", name="roll"), "Done.")
    transcript = run_tools(provider, "Go.", tools=[tool(lambda: {(1, 2): 4}, name="roll")])
    assert "4" in transcript.steps[0].result.text
    assert not transcript.steps[0].result.is_error


@pytest.mark.parametrize("ids", [["a", "a"], [None, None]])
def test_calls_that_cannot_be_paired_get_ids(scripted, pay, ids):
    provider = scripted(calling('{"amount": 1}', '{"amount": 2}', ids=ids), "Done.")
    run_tools(provider, "Go.", tools=[pay])
    request = provider.requests[1]
    answers = dict(results(request))
    assert [answers[call.id][:9] for call in request.messages[1].calls] == ['{"paid":1', '{"paid":2']


def test_an_exception_in_a_tool_goes_back_as_plain_text(scripted, pay, paid):
    provider = scripted(calling('{"amount": -1}', '{"amount": 2}'), "Done.")
    transcript = run_tools(provider, "Go.", tools=[pay])
    assert results(provider.requests[1])[0] == ("a", "Error: the tool raised ValueError: no refunds")
    assert isinstance(transcript.steps[0].error, ValueError)
    assert paid == [2]


def test_turns_are_capped_and_the_last_calls_do_not_run(scripted, pay, paid):
    provider = scripted(*(calling(f'{{"amount": {n}}}', ids=[f"id{n}"]) for n in range(3)), "Done.")
    with pytest.raises(TurnLimitError, match="3 turns") as caught:
        run_tools(provider, "Go.", tools=[pay], max_turns=3)
    assert paid == [0, 1]
    assert run_tools(provider, caught.value.transcript.messages, tools=[pay]).text == "Done."


def test_a_provider_error_keeps_what_has_run(scripted, pay):
    with pytest.raises(ProviderError) as caught:
        run_tools(scripted(calling('{"amount": 1}'), Refusal("no")), "Go.", tools=[pay])
    assert [step.call.arguments for step in caught.value.transcript.steps] == [{"amount": 1}]


def test_a_forced_choice_ends_once_a_tool_has_run(scripted, pay):
    provider = scripted(calling("{}"), calling('{"amount": 1}', ids="z"), "Done.")
    run_tools(provider, "Go.", tools=[pay], tool_choice="required")
    assert [request.tool_choice for request in provider.requests] == ["required", "required", None]


@pytest.mark.parametrize(
    ("reply", "text", "finished", "length"),
    [
        (Reply("Hi."), "Hi.", True, 2),
        (Reply("H", finish=Finish.LENGTH), "H", False, 2),
        (Reply(refusal="No."), "No.", False, 1),
        (Reply(), "", False, 1),
    ],
)
def test_a_reply_with_no_call_ends_the_loop(scripted, pay, reply, text, finished, length):
    transcript = run_tools(scripted(reply), "Go.", tools=[pay])
    assert (transcript.text, transcript.finished, len(transcript.messages)) == (text, finished, length)


def test_long_results_are_cut_and_the_history_is_windowed(scripted):
    provider = scripted(*(calling("{}", name="read", ids=[f"id{n}"]) for n in range(4)), "Done.")
    read = tool(lambda: "字" * 5000, name="read")
    opening = [System("Be brief."), User("Go.")]
    transcript = run_tools(provider, opening, tools=[read], max_result_chars=100, max_messages=7)
    last = provider.requests[-1]
    assert last.messages[:2] == opening
    assert [(id, len(text)) for id, text in results(last)] == [("id2", 100), ("id3", 100)]
    assert results(last)[0][1].endswith("[cut from 5000 characters]")
    assert len(transcript.messages) == 11


@given(st.text(), st.integers(1, 60))
def test_a_result_never_exceeds_its_limit(text, limit):
    assert len(shortened(text, limit)) == min(len(text), limit)


@given(st.lists(st.lists(st.integers(1, 3), max_size=4), min_size=1, max_size=4), st.integers(1, 30))
def test_any_window_is_a_valid_conversation(rounds, limit):
    messages = [System("s")]
    for turns in rounds:
        messages.append(question := User(str(len(messages))))
        for count in turns:
            calls = [Call.from_value(f"{len(messages)}-{n}", "f", {}) for n in range(count)]
            messages += [Assistant(None, calls), *(Result.of(call, "r") for call in calls)]
    kept = window(messages, limit)
    validate(Request(messages=kept))
    assert kept == [message for message in messages if message in kept]
    assert (kept[0], type(kept[1]), kept[-1]) == (messages[0], User, messages[-1])
    assert question in kept
    assert len(kept) <= max(limit, 2 + (rounds[-1][-1] + 1 if rounds[-1] else 0))
    assert kept == messages or len(messages) > limit


def test_bad_usage_sends_nothing(scripted, pay):
    provider = scripted()
    for options, message in [
        ({"tools": [Tool("bare")]}, "tool bare: the loop can only run"),
        ({"tools": [results]}, "tool results: the loop can only run"),
        ({"tools": [pay, pay]}, "two tools are named pay"),
        ({"tools": [pay], "max_turns": 0}, "max_turns must be at least 1"),
    ]:
        with pytest.raises(UsageError, match=message):
            run_tools(provider, "Go.", **options)
    assert provider.requests == []
