"""What Chat traffic may legally hold beyond text and function calls."""

import pytest
from support.simulating import recorded, rules_of

from protoprobe.core.reply import Finish
from protoprobe.rules import judge

ENVELOPE = {"id": "r", "created": 1, "model": "m"}
ROLE = {"role": "assistant"}
FUNCTION = {"type": "function", "function": {"name": "f"}}
CUSTOM = {"type": "custom", "custom": {"name": "sql"}}


def chunk(delta, finish=None, index=0, **fields):
    choice = {"index": index, "delta": delta, "finish_reason": finish}
    return ENVELOPE | {"object": "chat.completion.chunk", "choices": [choice]} | fields


def streamed(*chunks, **asked):
    asked["stream_options"] = {"include_usage": any("usage" in each for each in chunks)}
    return judge(recorded("openai-chat", {"stream": True} | asked, [*chunks, "[DONE]"]))


def whole(message, finish="stop", usage=None, **asked):
    choices = [{"index": 0, "message": ROLE | message, "finish_reason": finish, "logprobs": {"content": []}}]
    document = ENVELOPE | {"object": "chat.completion", "choices": choices, "usage": usage}
    return judge(recorded("openai-chat", asked, document))


def used(tokens, **details):
    counts = {"prompt_tokens": 5, "completion_tokens": tokens, "total_tokens": 5 + tokens}
    return counts | {"completion_tokens_details": details}


def call(index, **fields):
    return {"tool_calls": [{"index": index, **fields}]}


def test_a_spoken_answer_ends_with_its_expiry_time():
    speech = [
        chunk(ROLE | {"audio": {"id": "a", "transcript": "Hel"}}),
        chunk({"audio": {"transcript": "lo", "data": "AAAA"}}),
    ]
    seen = streamed(*speech, chunk({"audio": {"expires_at": 9}}))
    assert (seen.reply.text, seen.reply.finish, rules_of(seen)) == ("Hello", Finish.STOP, set())
    assert rules_of(streamed(*speech)) == {"finish_is_given"}


@pytest.mark.parametrize(("tokens", "rules"), [(100, set()), (150, {"token_limit_is_kept"})])
def test_several_choices_each_have_the_limit(tokens, rules):
    seen = streamed(
        *(chunk(ROLE | {"content": text}, index=index) for index, text in enumerate("ab")),
        chunk({}, "stop", index=1),
        chunk({"content": "c"}, "length"),
        chunk({}, choices=[], usage=used(tokens)),
        n=2,
        max_tokens=50,
    )
    assert (seen.reply.text, seen.reply.finish, rules_of(seen)) == ("ac", Finish.LENGTH, rules)


def test_the_older_function_call():
    seen = streamed(
        chunk(ROLE | {"function_call": {"name": "f", "arguments": '{"a"'}}),
        chunk({"function_call": {"arguments": ": 1}"}}),
        chunk({}, "function_call"),
        functions=[{"name": "f"}],
    )
    assert not rules_of(seen)
    assert seen.reply.echo.wire["function_call"] == {"name": "f", "arguments": '{"a": 1}'}


def test_a_blank_function_call_is_no_call():
    seen = whole({"function_call": {"name": "", "arguments": ""}}, "tool_calls")
    assert rules_of(seen) == {"finish_for_calls_has_a_call"}


@pytest.mark.parametrize(
    ("opening", "rules"), [("", set()), ("{}", {"arguments_are_json", "chat_argument_pieces_are_new_text"})]
)
def test_a_custom_tool_beside_a_function(opening, rules):
    seen = streamed(
        chunk(ROLE | call(0, id="a", type="custom", custom={"name": "sql", "input": "SELECT"})),
        chunk(call(0, custom={"input": " 1"})),
        chunk(call(1, id="b", type="function", function={"name": "f", "arguments": opening})),
        chunk(call(1, function={"arguments": '{"a": 1}'})),
        chunk({}, "tool_calls"),
        tools=[CUSTOM, FUNCTION],
    )
    assert rules_of(seen) == rules
    custom = {"id": "a", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}
    assert seen.reply.echo.wire["tool_calls"][0] == custom


def test_search_citations_and_predictions():
    message = {"content": "Hi.", "annotations": [{"type": "url_citation", "url_citation": {"url": "u"}}]}
    asked = {"web_search_options": {}, "prediction": {"type": "content", "content": "Ho."}, "store": True}
    assert not rules_of(whole(message, usage=used(9, rejected_prediction_tokens=6), **asked))


def test_a_filter_that_runs_behind_the_stream():
    verdict = {"index": 0, "finish_reason": "content_filter", "content_filter_results": {}}
    seen = streamed(
        chunk(ROLE | {"content": "Hi."}, "stop"),
        chunk({}, choices=[], usage=used(2)),
        chunk({}, choices=[verdict], id="", object="", model=""),
    )
    assert (seen.reply.finish, rules_of(seen)) == (Finish.FILTERED, set())


@pytest.mark.parametrize(
    ("fields", "finish"),
    [({"code": "tool_use_failed"}, Finish.FAILED), ({"failed_generation": ""}, Finish.FAILED), ({}, None)],
)
def test_a_refusal_that_reports_a_bad_generation(fields, finish):
    seen = judge(recorded("openai-chat", {}, {"error": {"message": "no"} | fields}, 400))
    assert (seen.reply.finish, rules_of(seen)) == (
        finish,
        {"failed_generation_is_not_a_bad_request"} if finish else set(),
    )


@pytest.mark.parametrize(("stop", "rules"), [(["}"], set()), ([], {"json_output_is_json"})])
def test_a_stop_sequence_may_cut_a_json_answer(stop, rules):
    assert (
        rules_of(whole({"content": '{"a": 1'}, stop=stop, response_format={"type": "json_object"})) == rules
    )
