"""Whose fault it is when a request gets no answer."""

import json

import pytest
from support.inline import run, suite
from support.serving import error, failing_when, free_port, provider_file, serving

from protoprobe.reference.service import Response, respond

KEY = "sk-test-0123456789abcdef"
PAGE = Response(200, "text/html", [b"<html>Welcome</html>"])


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (error(401, f"Incorrect API key: {KEY}"), "the key in PROTOPROBE_API_KEY was rejected"),
        (error(404, "The model `m` does not exist"), "the model 'm' was not accepted"),
        (error(404, "Not found"), "the URL is wrong"),
        (PAGE, "the URL is wrong"),
    ],
    ids=["key", "model", "path", "page"],
)
def test_wrong_setting_stops_that_provider_with_one_message(tmp_path, monkeypatch, response, cause):
    monkeypatch.setenv("PROTOPROBE_API_KEY", KEY)
    heard = []
    with serving(lambda url, body: heard.append(url) or response) as url:
        arguments = (
            f"--provider={url}",
            "--provider=reference",
            "--probe-model=m",
            *suite("calls"),
            "-m",
            "basic",
        )
        done = run(tmp_path, *arguments)
    assert done.status == 2
    assert done.output.count(cause) == 1
    assert len(heard) <= 4
    verdicts = {(result["provider"] == "reference", result["verdict"]) for result in done.run["results"]}
    assert verdicts == {(True, "pass"), (False, "unreachable")}
    assert KEY not in done.output + "".join(path.read_text() for path in done.folder.iterdir())


def test_closed_port_and_missing_key_are_named(tmp_path):
    closed = provider_file(tmp_path, f"http://127.0.0.1:{free_port()}/v1", "closed")
    keyless = provider_file(tmp_path, f"http://127.0.0.1:{free_port()}/v1", "keyless", key_env="NO_SUCH_KEY")
    done = run(tmp_path, f"--provider={closed}", f"--provider={keyless}", *suite("calls"), "-m", "basic")
    assert done.status == 2
    assert "closed: not verified: cannot connect to http://127.0.0.1" in done.output
    assert "keyless: not verified: the environment variable NO_SUCH_KEY is not set" in done.output


def run_against(tmp_path, responder, selection):
    with serving(responder) as url:
        areas = suite("calls", "choice", "framing", "history", "truncation")
        return run(tmp_path, f"--provider={provider_file(tmp_path, url)}", *areas, "-k", selection)


def is_named(body):
    return isinstance(body.get("tool_choice"), dict)


def test_refused_feature_is_unsupported(tmp_path):
    done = run_against(
        tmp_path, failing_when(is_named, 400), "one_tool_is_called or named_overrides_the_prompt"
    )
    assert done.status == 0
    assert done.verdicts["choice.named_overrides_the_prompt[streamed]"] == "unsupported"


def test_5xx_that_one_request_always_draws_is_its_finding(tmp_path):
    done = run_against(
        tmp_path, failing_when(is_named, 500), "one_tool_is_called or named_overrides_the_prompt"
    )
    assert done.status == 1
    assert done.rules() == {"request_does_not_crash_the_server"}
    assert done.verdicts["calls.one_tool_is_called[whole]"] == "pass"


def test_refused_round_trip_is_a_failure(tmp_path):
    refuses_results = failing_when(lambda body: body["messages"][-1]["role"] == "tool", 400)
    assert run_against(tmp_path, refuses_results, "result_reaches_the_model").rules() == {
        "valid_request_is_accepted"
    }


def test_run_without_tool_calls_is_not_a_success(tmp_path):
    done = run_against(
        tmp_path, failing_when(lambda body: "tools" in body, 400), "one_tool_is_called or plain_answer"
    )
    assert set(done.verdicts.values()) == {"pass", "unsupported"}
    assert done.status == 2


@pytest.mark.parametrize("status", [400, 503])
def test_outage_after_the_start_is_nobodys_fault(tmp_path, status):
    heard = []
    done = run_against(
        tmp_path, failing_when(lambda body: heard.append(body) or len(heard) > 1, status), "choice"
    )
    assert set(done.verdicts.values()) == {"unreachable"}
    assert done.status == 2


def test_first_request_settles_the_token_field_and_stream_usage(tmp_path):
    picky = failing_when(lambda body: body.keys() & {"max_completion_tokens", "stream_options"}, 422)
    assert set(run_against(tmp_path, picky, "one_tool_is_called or cut_text").verdicts.values()) == {"pass"}


def test_only_model_of_a_local_server_needs_no_name(tmp_path):
    listing = Response(200, "application/json", [json.dumps({"data": [{"id": "lone"}]}).encode()])
    with serving(lambda url, body: listing if url.endswith("/models") else respond(url, body)) as url:
        done = run(tmp_path, f"--provider={url}", *suite("calls"), "-m", "basic")
    assert done.status == 0
    assert {exchange["request"]["body"]["model"] for exchange in done.exchanges} == {"lone"}
