"""`protoprobe compare`, policy files and drift."""

import json

import msgspec
import pytest
from support.inline import command
from support.results import run_of

from protoprobe.core.exchange import Exchange
from protoprobe.core.reading import Body, Event, Reading, Traits
from protoprobe.core.reply import Reply
from protoprobe.core.request import Call, Request
from protoprobe.gate.drift import drift
from protoprobe.report.terminal import drift_text
from protoprobe.runs.model import ProviderInfo
from protoprobe.runs.shape import fields_of

PROBE = "calls.one_tool_is_called[whole]"


@pytest.fixture
def runs(tmp_path):
    for name, outcome in (("good", "pass"), ("bad", "call_has_an_id")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "run.json").write_bytes(msgspec.json.encode(run_of({PROBE: outcome}, name)))
    return tmp_path


def test_regression_is_named_and_exits_1(runs):
    done = command(runs, "compare", "good", "bad/run.json")
    assert done.status == 1
    assert "bad against good: not safe to switch: call_has_an_id" in done.output
    assert PROBE in done.output
    assert command(runs, "compare", "bad", "good").status == 0


def test_json(runs):
    gate = json.loads(command(runs, "compare", "good", "bad", "--json").output)
    assert gate["status"] == 1
    assert gate["decisions"][0]["changes"][0]["probes"] == [PROBE]


def test_run_with_only_the_fixed_keys_and_foreign_text(runs):
    finding = {"rule": "r", "level": "error", "message": "\x1b[2J"}
    results = [{"probe": PROBE, "provider": "x", "verdict": "fail", "findings": [finding]}]
    (runs / "bare.json").write_text(json.dumps({"format": 1, "results": results}), encoding="utf-8-sig")
    done = command(runs, "compare", "good", "bare.json")
    assert done.status == 1
    assert r"\x1b[2J" in done.output


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        ("", "not a protoprobe run"),
        ("[]", "not a protoprobe run"),
        ('{"format": 9}', "newer"),
    ],
)
def test_bad_run_is_a_clear_error(runs, content, message):
    if content is not None:
        (runs / "x.json").write_text(content)
    done = command(runs, "compare", "good", "x.json")
    assert done.status == 4
    assert "x.json" in done.output
    assert message in done.output


def test_policy_as_windows_saves_it(runs):
    text = '[[tool.protoprobe.waive]]\r\nrule = "call_has_an_id"\r\nreason = "we make our own"\r\n'
    (runs / "pyproject.toml").write_bytes(text.encode("utf-8-sig"))
    done = command(runs, "compare", "good", "bad")
    assert (done.status, "we make our own" in done.output) == (0, True)
    assert "stale waiver" in command(runs, "compare", "good", "good").output
    assert command(runs, "compare", "good", "bad", "--no-policy").status == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('requires = ["calls"]', "unknown key 'requires'. Did you mean require"),
        ("fatal_warnings = true", "Did you mean fatal-warnings"),
        ('require = "calls"', "Expected `array`"),
        ('require = ["paralel"]', "unknown area or probe 'paralel'. Did you mean parallel"),
        ('fatal-warnings = ["zzz"]', "unknown rule 'zzz'"),
        ('waive = [{rule = "call_has_id", reason = "x"}]', "Did you mean call_has_an_id"),
        ('waive = [{rule = "call_has_an_id"}]', "reason"),
        ('waive = [{rule = "call_has_an_id", reason = " "}]', "needs a `reason`"),
        ('waive = [{reason = "all"}]', "needs a `rule`"),
        ('waive = [{probes = "calls", reason = "x"}]', "unknown key 'probes' in waiver 1"),
        ("require = [,]", "line 2"),
    ],
)
def test_bad_policy_names_the_file_and_the_cause(runs, line, message):
    (runs / "pyproject.toml").write_text(f"[tool.protoprobe]\n{line}")
    done = command(runs, "compare", "good", "good")
    assert done.status == 4
    assert "pyproject.toml" in done.output
    assert message in done.output


def drift_between(*bodies, dialects=("d", "d")):
    providers, results = [], []
    for body, dialect in zip(bodies, dialects, strict=True):
        exchange = Exchange(id="1", dialect=dialect, provider="p", url="", request_body={}, status=200)
        reply = Reply(tool_calls=[Call.from_value("1", "f", body.get("input"))])
        events = Body(False, [Event(1, None, "", body)])
        fields = sorted(fields_of(Reading(exchange, Request(messages=[]), events, reply, Traits())))
        providers.append(ProviderInfo(name="p", dialect=dialect, fields=fields))
        results.append(msgspec.structs.replace(run_of({}).results[0], fields=list(range(len(fields)))))
    return [drift_text(each) for each in drift(*providers, [tuple(results)])]


def test_drift_names_the_outermost_change():
    before = {"gone": {"a": 1}, "list": [{"kept": 1, "id": "x"}], "flat": {"b": 1}}
    after = {"new": {"deep": [1]}, "list": [{"kept": 2.5, "id": 7}], "flat": None}
    assert drift_between(before, after) == [
        "body.flat was object, and is now null",
        "body.gone (object) vanished",
        "body.list[].id was string, and is now number",
        "body.new (object) appeared",
    ]
    assert not drift_between(before, after, dialects=("d", "e"))


def test_data_is_not_drift():
    before = {"input": {"city": "Oslo"}, "by": {"gpt-4.1": 1, "call_83712": 2}, "list": [1]}
    after = {"input": {"zone": 2}, "by": {"llama 3": 1, "call_00419": 2}, "list": []}
    assert not drift_between(before, after)
