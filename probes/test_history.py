"""The round trip: the model's own turn goes back with the results."""

from dataclasses import replace

import pytest

from protoprobe import Assistant, User
from protoprobe.core.request import Call
from protoprobe.fixtures import SCENARIOS
from protoprobe.probing.counting import CHINESE_PADDING, PADDING, message_is_seen, require_seen
from protoprobe.probing.delivery import ANSWER_LENGTH, after_a_round, call_and_results, deliver, rebuilt_round
from protoprobe.probing.prober import SHORTEST_ANSWER
from protoprobe.probing.values import dictation, schema_for

WEATHER = SCENARIOS["weather"]
FOREIGN_IDS = {
    "prefixed": "toolu_01A9xK2mQ7vB4nR8sT3wY6z{}",
    "dotted": "functions.get_weather:{}",
    "uuid": "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5{}",
}


@pytest.mark.smoke_when("streamed")
def test_result_reaches_the_model(provider):
    """The model's turn, echoed verbatim, is accepted with its result, and the result reaches the model."""
    history, results = call_and_results(provider, WEATHER)
    deliver(provider, history, results, tools=WEATHER.tools)


@pytest.mark.parametrize(
    "form", ['{{"reading": "{}", "unit": "°C", "ok": true}}', "读数：{} 🌧️"], ids=["json", "chinese"]
)
def test_result_text_is_data(provider, form):
    """A result that holds JSON or Chinese reaches the model like any other text."""
    history, results = call_and_results(provider, WEATHER)
    deliver(provider, history, [replace(r, text=form.format(r.text)) for r in results], tools=WEATHER.tools)


@pytest.mark.once
def test_chinese_in_a_result_is_kept(provider):
    """What a result holds beyond ASCII is not stripped on the way to the model."""
    history, (first, *others) = call_and_results(provider, WEATHER)
    short, long = (
        [*history, replace(first, text=first.text + more), *others] for more in ("", CHINESE_PADDING)
    )
    is_seen = message_is_seen(provider, short, long, CHINESE_PADDING, tools=WEATHER.tools)
    require_seen(provider, is_seen, "the Chinese in a result")


@pytest.mark.once
@pytest.mark.parametrize("part", ["result", "arguments", "text"])
def test_earlier_round_reaches_the_model(provider, part):
    """The result, the arguments and the text of an earlier round are still shown to the model in a later one."""
    prompt, turn, results = rebuilt_round(provider, WEATHER)

    def conversation(result="", arguments="", text=""):
        messages = list(prompt)
        for id, city, more in (("callOslo1", f"Oslo{arguments}", result), ("callLima2", "Lima", "")):
            call = Call.from_value(id, "get_weather", {"city": city})
            messages += [
                replace(turn, text=f"I will look.{text}", calls=[call]),
                replace(results[0], call_id=id, name=call.name, text=f"It is mild.{more}"),
                Assistant("It is mild."),
                User("And in Lima?" if id == "callOslo1" else "Say OK."),
            ]
        return messages

    without = {"messages": [*prompt, turn, *results]}
    is_seen = message_is_seen(
        provider, conversation(), conversation(**{part: PADDING}), tools=WEATHER.tools, without=without
    )
    # Some servers do not count calls, and some templates have no place for text beside them.
    if is_seen is False and part != "result":
        provider.warn(f"the same count of prompt tokens whatever the length of the call's {part}", "more")
        provider.assume(False, f"nothing shows that the model sees the {part}")
    require_seen(provider, is_seen, f"the {part} of an earlier round")


def test_arguments_after_a_round_trip(provider):
    """Strict arguments are as exact in a later round as in the first."""
    arguments = {"text": "  青岛 & Oslo ", "zip": "00742"}
    scenario = after_a_round(provider, dictation(arguments, schema_for(arguments, pinned=True), strict=True))
    provider.elicit(scenario, tools=[*scenario.tools, *WEATHER.tools], length=96)


def test_empty_result(provider):
    """A tool that returns nothing can say so with an empty string."""
    history, results = call_and_results(provider, WEATHER)
    emptied = [replace(result, text="") for result in results]
    provider.ask(
        [*history, *emptied], tools=WEATHER.tools, length=32, without={"messages": [*history, *results]}
    )


def test_result_as_parts(provider):
    """A result may be a list of text parts, and its text reaches the model."""
    history, results = call_and_results(provider, WEATHER)
    in_parts = [replace(result, text=f"Done.\n{result.text}", as_parts=True) for result in results]
    deliver(provider, history, in_parts, tools=WEATHER.tools)


def test_error_result(provider):
    """A result marked as an error is accepted, and its text reaches the model."""
    history, results = call_and_results(provider, WEATHER)
    errors = [replace(result, text=f"Error. {result.text}", is_error=True) for result in results]
    deliver(provider, history, errors, tools=WEATHER.tools, without={"messages": [*history, *results]})


def test_call_after_a_round_trip(provider):
    """After one round trip, the next question draws a well-formed call with a new id."""
    call_again(provider, *call_and_results(provider, WEATHER))


@pytest.mark.parametrize("form", ["null", "empty", "absent"])
def test_content_beside_calls(provider, form):
    """The text of a turn that has calls may be null, empty or absent."""
    prompt, turn, results = rebuilt_round(provider, WEATHER)
    turn = replace(turn, text="" if form == "empty" else None, omit_text=form == "absent")
    provider.ask([*prompt, turn, *results], tools=WEATHER.tools, length=SHORTEST_ANSWER)


@pytest.mark.parametrize("style", FOREIGN_IDS)
def test_foreign_id(provider, style):
    """A history whose ids another provider minted is accepted, and calls still work after it."""
    prompt, turn, results = rebuilt_round(provider, WEATHER)
    ids = [FOREIGN_IDS[style].format(number) for number in range(len(results))]
    foreign = replace(turn, calls=[replace(call, id=id) for call, id in zip(turn.calls, ids, strict=True)])
    answers = [replace(result, call_id=id) for result, id in zip(results, ids, strict=True)]
    call_again(provider, [*prompt, foreign], answers, without={"messages": [*prompt, turn, *results]})


def test_user_message_straight_after_a_result(provider):
    """The user may speak before the model has answered a result."""
    history, results = call_and_results(provider, WEATHER)
    messages = [*history, *results]
    provider.ask(
        [*messages, User("Be brief.")], tools=WEATHER.tools, length=32, without={"messages": messages}
    )


def test_history_with_no_tools_declared(provider):
    """Earlier calls and results are accepted as context when no tool is on offer any more."""
    history, results = call_and_results(provider, WEATHER)
    provider.ask([*history, *results], length=32, without={"tools": WEATHER.tools})


def call_again(provider, history, results, **options):
    answer = provider.ask([*history, *results], tools=WEATHER.tools, length=ANSWER_LENGTH, **options)
    if answer.tool_calls:
        return  # It has called again by itself.
    provider.assume(answer.text, "the model did not answer the result")
    questions = ("Now call get_weather for Lima.", "What is the weather in Lima?")
    earlier = [*history, *results, answer.turn]
    replies = (
        provider.ask([*earlier, User(question)], tools=WEATHER.tools, length=96) for question in questions
    )
    provider.assume(any(reply.tool_calls for reply in replies), "the model did not call again")


def test_text_turn_can_be_sent_back(provider):
    """A plain answer, echoed verbatim, is accepted as history."""
    prompt, reply = provider.prose(SCENARIOS["greeting"])
    provider.ask([*prompt, reply.turn, User("Thank you.")], length=32)
