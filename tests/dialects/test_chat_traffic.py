"""The Chat judge on real traffic, and against the official SDK. The reasons given here are model-labelled."""

from collections import Counter

import openai
import pytest
from support.serving import serving
from support.shared import real_traffic
from support.simulating import CITY, WEATHER, playing, rules_of

from protoprobe.rules import judge

# Every error in the traffic, but for the habits below.
TRUE_ERRORS = {
    # OpenAI's own: under a strict schema, the same object twice, joined by a newline.
    "992865c64af7 96972d5ff514": {"json_output_is_json"},
    # JSON was asked for, and reasoning or prose comes with it.
    "71e074927c57 1f0dd58e385f bf3d6f735b6d f1c447d60cfe 39b15ac3c47f": {"json_output_is_json"},
    # The id is "".
    "001d40e4c67c": {"call_has_an_id"},
    # The call has no id, and the stream no finish reason.
    "4fb2b3f43ace": {"call_has_an_id", "finish_is_given"},
    # The arguments stop short or run into markup, and the finish reason is tool_calls.
    "f707913ca7c6 fa1277cc1c2c ece1d115c944": {"arguments_are_json"},
    # The call has no `arguments` at all.
    "808b64f51c69": {"arguments_are_json"},
    # A strict tool gets {} though it has a required property.
    "6d44ad3e1717": {"strict_arguments_fit_the_schema"},
    # A call is required, and text comes.
    "74ed577ee7bd fd753d65fe77 ecde9ab89611 d09fe6e61030": {"required_choice_makes_a_call"},
    # The required call comes as JSON in the text.
    "535be8b0ba86": {"forced_call_is_parsed"},
    # The finish reason is tool_calls, and the required call is left in the reasoning.
    "6e8d0113c830": {"finish_for_calls_has_a_call", "required_choice_makes_a_call"},
    # The stream ends with no finish reason.
    "a67f92e27147 03c4fc3dd61a": {"finish_is_given"},
    # The whole answer comes after the finish reason.
    "11b71a8c2575 fda7b427a760 28c6b928cef5": {"chat_output_ends_at_the_finish"},
    # An error object inside a 200, in place of an answer.
    "8d1bf2203ce2 2a7278521077 1d7ac6174ef9": {"failure_has_an_error_status"},
    "97dd7c0c272d 2403f5a9fd48 1a812b35f2c6 59697a40db4b": {"failure_has_an_error_status"},
    # The stream is [DONE] and nothing else.
    "d53defcacb70": {"body_is_json"},
    # Pieces of content are lists, and the SDK makes "44" of the text "144".
    "32d9dbbaf251": {"chat_content_pieces_are_text"},
    # The call's index is -1.
    "98f572da01da": {"chat_call_indexes_count_from_zero"},
    # The model's analysis channel is in the text.
    "75d413aafa16 92709d4abdd0": {"text_has_no_control_tokens"},
}
HABITS = {
    ("api.mistral.ai", "chat_call_type_is_function"): 80,  # No `type` on a call.
    ("api.perplexity.ai", "chat_chunk_object_is_right"): 16,  # The SDK drops such chunks.
    ("api.groq.com", "chat_role_is_assistant"): 9,  # No delta gives a role.
    ("gpustack.localhost", "chat_role_is_assistant"): 1,
}
# Each says how the SDK's result comes out wrong.
SDK_IS_MISLED = {
    "body_is_json",
    "chat_call_id_is_sent_once",
    "chat_call_indexes_count_from_zero",
    "chat_chunk_object_is_right",
    "chat_content_pieces_are_text",
}


@pytest.fixture(scope="module")
def readings():
    return [judge(exchange) for exchange in real_traffic("openai-chat")]


def test_every_error_is_a_true_one(readings):
    habits, errors = Counter(), {}
    for seen in readings:
        for rule in rules_of(seen, "error"):
            if (seen.exchange.provider, rule) in HABITS:
                habits[seen.exchange.provider, rule] += 1
            else:
                errors.setdefault(seen.exchange.id, set()).add(rule)
    assert len(readings) == 1468
    assert errors == {id: rules for ids, rules in TRUE_ERRORS.items() for id in ids.split()}
    assert habits == HABITS


def test_openai_itself_draws_nothing_but_its_two_doubled_answers(readings):
    own = [seen for seen in readings if seen.exchange.provider == "api.openai.com"]
    assert len(own) == 239
    assert {seen.exchange.id for seen in own if seen.reply.findings} == {"992865c64af7", "96972d5ff514"}


def test_an_error_part_way_through_a_stream_is_a_warning(readings):
    late = [seen for seen in readings if "stream_runs_to_its_end" in rules_of(seen, "warning")]
    assert Counter(seen.exchange.provider for seen in late) == {"api.groq.com": 2, "openrouter.ai": 1}


def test_calls_and_text_are_what_the_sdk_assembles(readings):
    streams = [seen for seen in readings if seen.body.streamed and seen.answered]
    sound = [seen for seen in streams if not rules_of(seen) & SDK_IS_MISLED]
    assert len(sound) > 500
    for seen in sound:
        client = openai.OpenAI(api_key="x", base_url="http://127.0.0.1", http_client=playing(seen.exchange))
        with client.chat.completions.stream(model="m", messages=[]) as stream:
            # The final completion is the same, but asking for it raises when the limit was reached.
            message = stream.until_done().current_completion_snapshot.choices[0].message
        theirs = [(c.id or None, c.function.name, c.function.arguments) for c in message.tool_calls or []]
        assert [(c.id, c.name, c.raw) for c in seen.reply.tool_calls] == theirs, seen.exchange.id
        assert (seen.reply.text, seen.reply.refusal) == (message.content or "", message.refusal or "")


def test_sdk_completes_a_streamed_round_trip():
    messages = [{"role": "user", "content": "Call get_weather for Oslo and Lima."}]
    tool = {"type": "function", "function": {"name": WEATHER.name, "parameters": CITY, "strict": True}}
    with serving() as url, openai.OpenAI(api_key="x", base_url=url) as client:

        def ask():
            with client.chat.completions.stream(model="simulated", messages=messages, tools=[tool]) as stream:
                return stream.get_final_completion().choices[0]

        first = ask()
        calls = first.message.tool_calls
        assert first.finish_reason == "tool_calls"
        assert [call.function.parsed_arguments for call in calls] == [{"city": "Oslo"}, {"city": "Lima"}]
        messages.append(first.message.to_dict())
        for call, weather in zip(calls, ("sleet-71", "fog-38"), strict=True):
            messages.append({"role": "tool", "tool_call_id": call.id, "content": weather})
        second = ask()
    assert second.finish_reason == "stop"
    assert "sleet-71" in second.message.content
    assert "fog-38" in second.message.content
