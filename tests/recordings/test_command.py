"""What `protoprobe check` prints, and its exit status."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support.running import protoprobe
from support.shared import shared_path
from support.simulating import CALLS

from protoprobe.core.exchange import Exchange, Mishap
from protoprobe.core.jsontext import dump_bytes
from protoprobe.core.rule import RULES, rules_for
from protoprobe.dialects import DIALECTS
from protoprobe.recordings import tally
from protoprobe.recordings.entries import Gap, Recorded, Skipped
from protoprobe.recordings.judging import judge_recorded
from protoprobe.recordings.reader import read_recording
from protoprobe.reference.service import respond
from protoprobe.runs.curl import curl_line

KEY = "k3y-0123456789/abcdef"


def test_all_real_traffic_is_judged(tmp_path):
    files = sorted(shared_path("traffic").glob("*.jsonl.gz"))
    command = [sys.executable, "-m", "protoprobe", "check", "--json", "--html=report.html", *files]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert len({line["id"] for line in lines}) == len(lines) == 2584
    assert {line["dialect"] for line in lines} == set(DIALECTS)
    *gaps, conclusion = done.stderr.splitlines()
    assert [gap.rpartition("/")[2] for gap in gaps] == [
        f'cohere.jsonl.gz:{number}: unknown protocol: the dialect "cohere"' for number in range(1, 103)
    ]
    assert "of 2,584 exchanges; not judged: 102 unknown protocol" in conclusion
    assert done.returncode == 1
    assert 0 < (tmp_path / "report.html").stat().st_size < 5e6


def test_faults_are_grouped_with_a_rate_and_an_example(check, good, calling):
    checked = check([good, calling("{'a': 1}"), calling("{", "later"), good, good | {"provider": "q"}])
    assert checked.status == 1
    assert "p (openai-chat): errors in 2 of 4 (50.0%) exchanges" in checked.out
    assert "error   arguments_are_json: 2 of 4 (50.0%)" in checked.out
    assert "{'a': 1}" in checked.out
    assert "at log:2, id bad" in checked.out
    assert "q (openai-chat): no error in 1 exchange" in checked.out


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        ('{"a": "\u2028"}', {"a": "\u2028"}),
        ("[1]", [1]),
        ('{"a": ', '{"a": '),
        ("", ""),
        ('{"a": NaN}', '{"a": NaN}'),
        ('{"a": 1e999}', '{"a": 1e999}'),
    ],
)
def test_json_gives_arguments_decoded_or_else_raw(check, calling, raw, shown):
    (line,) = check([calling(raw)], "--json").lines
    assert line["id"] == "bad"
    assert line["reply"]["tool_calls"] == [{"id": "c1", "name": "f", "arguments": shown}]


@pytest.mark.parametrize("status", [400, 401, 429, 500])
def test_a_well_formed_refusal_is_no_fault(check, good, status):
    checked = check([good | {"response": {"status": status, "body": '{"error": {"message": "no"}}'}}])
    assert checked.status == 0
    assert "all of them a 4xx or 5xx" in checked.out


@pytest.mark.parametrize("content", ["", "\n\n", "[]", '{"log": {"entries": []}}', b"\x00\x01\xff"])
def test_a_file_with_nothing_to_judge_is_not_verified_even_beside_a_good_one(check, good, content):
    assert check([good], name="good").status == 0
    checked = check(content, "good")
    assert checked.status == 2
    assert "nothing to judge in log" in checked.out


def test_an_error_outranks_a_gap(check, calling):
    assert check(["?", calling("{")]).status == 1


@pytest.mark.parametrize(("mishap", "status"), [("stopped", 0), ("dropped", 2), ("deadline", 2)])
def test_half_a_response_is_no_fault(check, good, mishap, status):
    half = good["response"] | {"body": good["response"]["body"][:300], "mishap": mishap}
    assert check([good, good | {"response": half}]).status == status


@pytest.mark.parametrize("name", DIALECTS)
def test_hanging_up_at_any_event_draws_no_finding(name):
    dialect = DIALECTS[name]
    path, body = dialect.write_request(replace(CALLS, stream=True), dialect.token_limit_fields[0])
    url = f"http://127.0.0.1{dialect.base_path}{path}"
    chunks = list(respond(url, dump_bytes(body)).chunks)
    whole = Exchange(id="x", dialect=name, provider="p", url=url, request_body=body, status=200)
    for count in range(len(chunks) + 1):
        cut = replace(whole, body=b"".join(chunks[:count]), mishap=Mishap.STOPPED)
        seen = judge_recorded(Recorded("here", cut))
        assert seen.gap is Gap.CANCELLED if isinstance(seen, Skipped) else not seen.reply.findings
    assert len(seen.reply.tool_calls) == 2


def test_a_fault_before_the_hang_up_is_still_found(check, good):
    body = good["response"]["body"].replace('"assistant"', '"robot"').replace("data: [DONE]\n\n", "")
    (line,) = check(
        [good | {"response": good["response"] | {"body": body, "mishap": "stopped"}}], "--json"
    ).lines
    assert [finding["rule"] for finding in line["findings"]] == ["chat_role_is_assistant"]


def test_folders(check, good):
    Path("run").mkdir()
    Path("run/run.json").write_text("{}")
    Path("run/other.json").write_text("{}")
    Path("tapes/deep").mkdir(parents=True)
    for name in ("run/exchanges.jsonl", "tapes/a.jsonl", "tapes/deep/b.json", "tapes/notes.txt"):
        Path(name).write_text(json.dumps(good))
    Path("tapes/unused.yaml").write_text("interactions: []")
    checked = check(None, "tapes", "--json", name="run")
    places = [line["place"] for line in checked.lines]
    assert places == ["run/exchanges.jsonl:1", "tapes/a.jsonl:1", "tapes/deep/b.json:1"]
    assert checked.status == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["missing.jsonl"], "missing.jsonl: no such file"),
        (["--dialect=openai"], "Did you mean openai-chat"),
        (["--html=log"], "would be overwritten"),
        (["--html=log/report.html"], "--html log/report.html"),
        (["--rules=missing.py"], "no such file of rules"),
    ],
)
def test_bad_usage(check, good, options, cause):
    checked = check([good], *options)
    assert checked.status == 4
    assert cause in checked.err


def test_standard_input(tmp_path, good):
    done = protoprobe(tmp_path, "check", "-", stdin=f"{json.dumps(good)}\n?\n".encode())
    assert done.status == 2
    assert "<stdin>:2: unreadable" in done.output
    assert "no error in 1 exchange" in done.output


def test_a_closed_pipe_ends_the_check_quietly_and_unverified(tmp_path, good):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "protoprobe", "check", "--json"]
    lines = f"{json.dumps(good)}\n" * 2
    done = subprocess.run(
        command, input=lines, stdout=writing, stderr=subprocess.PIPE, text=True, check=False
    )
    os.close(writing)
    assert done.returncode == 2
    assert done.stderr == "not verified: stopped before the end; no error in the 1 exchange judged\n"


@pytest.mark.parametrize(
    ("url", "headers"),
    [
        (f"https://h.example/v1/chat/completions?key={KEY}", {}),
        (f"https://h.example/v1/chat/completions?k={KEY}", {}),
        (f"https://me:{KEY.replace('/', '%2F')}@h.example/v1/chat/completions", {}),
        (f"https://h.example/{KEY}/chat/completions", {"Authorization": f"Bearer {KEY}"}),
        ("https://h.example/v1/chat/completions", {"X-Goog-Api-Key": [KEY], "X-Mine": KEY}),
    ],
)
def test_keys_reach_no_output_even_when_echoed(check, calling, url, headers):
    record = calling(f"echo {KEY}")
    record["request"] |= {"url": url, "headers": headers}
    record["request"]["body"]["user"] = KEY
    record["response"]["headers"] = {"set-cookie": "s=0123456789", "x-echo": KEY}
    stranger = {
        "request": record["request"] | {"url": url.replace("chat/completions", "ask"), "body": {"model": "m"}}
    }
    outputs = [check([record, stranger], *options) for options in ([], ["--json"])]
    assert all("echo ***" in checked.out and "unknown protocol" in checked.err for checked in outputs)
    assert "0123456789" not in repr([outputs, list(read_recording(Path("log")))])


def test_a_dummy_key_does_not_corrupt_the_answer(check, calling):
    record = calling('{"a": "anything"}')
    record["request"]["headers"] = {"authorization": "Bearer anything"}
    assert check([record], "--json").lines[0]["reply"]["tool_calls"][0]["arguments"] == {"a": "anything"}


def test_a_foreign_log_cannot_make_the_curl_line_expand_a_variable(check, good):
    good["request"]["url"] = "https://h.example/${HOME}/chat/completions?a=${HOME}"
    good["request"]["headers"] = {"authorization": "${HOME} ${HOME}", "accept": "${HOME}", "key${HOME}": "1"}
    check([good])
    (entry,) = read_recording(Path("log"))
    assert '"$HOME"' not in curl_line(entry.exchange)
    assert (
        shlex.split(curl_line(entry.exchange))[-1]
        == "https://h.example/$%7BHOME}/chat/completions?a=$%7BHOME}"
    )


def test_foreign_text_stays_text(check, calling):
    attack = "\x1b[2J\x9b<img src=x onerror=alert(1)>"
    checked = check([calling(attack, attack) | {"provider": attack}], "--html=report.html")
    assert checked.out.replace("\n", "").isprintable()
    page = Path("report.html").read_text()
    assert "arguments_are_json" in page
    assert "<img src=x" not in page


def test_the_report_grows_with_the_rules_and_not_the_traffic(check, calling):
    check([calling("{")], "--html=small.html")
    check([*(calling("{", number) for number in range(300)), "?"], "--html=large.html")
    page = Path("large.html").read_text()
    assert len(page) < len(Path("small.html").read_text()) + 5000
    assert "300 of 300" in page
    assert "log:301" in page


def test_providers_are_bounded(check, good, monkeypatch):
    monkeypatch.setattr(tally, "MOST_PROVIDERS", 2)
    checked = check([good | {"provider": name} for name in "abcde"])
    assert "(other providers) (openai-chat): no error in 3 exchanges" in checked.out


RULE = '''
import protoprobe

@protoprobe.rule("error", breaks="We do not serve Tromsø.")
def city_is_served(seen):
    """Calls name a city that we serve."""
    print("looking")
    if seen.reply.tool_calls[0].arguments["city"] == "Tromsø":
        return protoprobe.Evidence("Tromsø", "Oslo")
'''


@pytest.fixture
def rules(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Path("mine.py")
    RULES.pop("city_is_served", None)
    rules_for.cache_clear()


def test_own_rules(check, good, calling, rules):
    rules.write_text(RULE, encoding="utf-8")
    checked = check([calling("{}"), good], "--rules", "mine.py", "--json")
    assert [[finding["rule"] for finding in line["findings"]] for line in checked.lines] == [
        ["city_is_served"]
    ]
    assert "log:1: judging failed: KeyError at mine.py:8" in checked.err
    assert checked.status == 1


@pytest.mark.parametrize(("source", "cause"), [("x = 1", "declares no rule"), ("\n1 / 0", "mine.py:2: Zero")])
def test_a_bad_file_of_rules(check, good, rules, source, cause):
    rules.write_text(source)
    checked = check([good], "--rules=mine.py")
    assert checked.status == 4
    assert cause in checked.err
