"""A user's own workload, through the real command."""

import json
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest
from support.running import probe
from support.serving import error, failing_when, provider_file, serving

from protoprobe.cli import main
from protoprobe.core.errors import UsageError
from protoprobe.reference.service import respond
from protoprobe.rules.own import load_own_rules
from protoprobe.runs.folder import clear_run_folder
from protoprobe.workload.resuming import unfinished_runs

TOOLS, REQUESTS = "--probe-tools=workload/tools.json", "--probe-requests=workload/requests.jsonl"


@pytest.fixture
def project(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    return tmp_path


def areas(done):
    return Counter(result["area"] for result in done.run["results"])


def test_what_init_writes_runs(project):
    (project / "probes" / "data.json").write_text('{"cities": ["Oslo"]}')
    one = {"prompts": "Call track_order.", "tools": ["track"], "stream": True}
    (project / "probes" / "one.json").write_text(json.dumps({"scenarios": {"只流 [x]": one}}))
    (project / "probes" / "common.yaml").write_text("tools: {track: {name: track_order}}")
    provider = project / "providers" / "mine.toml"
    with serving() as url:
        provider.write_text(provider.read_text().replace("http://127.0.0.1:8080/v1", url))
        done = probe(project, "--provider=mine:m", "probes", TOOLS, REQUESTS)
    assert (done.status, set(done.verdicts.values())) == (0, {"pass"}), done.output
    assert areas(done) == {"shop": 4, "stock": 2, "one": 1, "own_tools": 10, "own_requests": 1}
    assert "one.只流_x[streamed]" in done.verdicts


def test_init_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "conftest.py").write_text("# mine")
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / "conftest.py").read_text() == "# mine"
    assert 'pytest_plugins = ["protoprobe"]' in capsys.readouterr().out
    assert main(["init", str(tmp_path / "conftest.py")]) == 4


def test_only_the_workload_runs_and_own_rules_judge_it(project):
    rules = project / "probes" / "rules.py"
    rules.write_text(rules.read_text().replace("48", "4").replace('"warning"', '"error"'))
    done = probe(project, "--provider=reference", REQUESTS)
    assert (done.status, areas(done), done.rules()) == (1, {"own_requests": 1}, {"call_id_fits_our_database"})


@pytest.mark.parametrize(
    ("here", "selection"),
    [
        ("shop/probes", ["-k", "stock"]),
        ("shop/probes", ["test_stock.py"]),
        ("shop/workload", ["../probes/shop.yaml"]),
        (".", ["shop"]),
        (".", ["shop/probes"]),
        (".", ["shop/probes", "-p", "xdist", "-n", "1"]),
    ],
)
def test_own_rules_and_providers_go_with_own_probes_from_any_folder(tmp_path, here, selection):
    assert main(["init", str(tmp_path / "shop")]) == 0
    rules, provider = tmp_path / "shop/probes/rules.py", tmp_path / "shop/providers/mine.toml"
    rules.write_text(rules.read_text().replace("48", "4").replace('"warning"', '"error"'))
    with serving() as url:
        provider.write_text(provider.read_text().replace("http://127.0.0.1:8080/v1", url))
        done = probe(tmp_path / here, "--provider=mine:m", *selection)
    assert done.status == 1, done.output
    assert done.rules() == {"call_id_fits_our_database"}
    assert {"shop", "stock"} & set(areas(done))


def test_the_current_folders_provider_comes_before_a_named_projects(project):
    assert main(["init", str(project / "other")]) == 0
    (project / "other/probes/rules.py").unlink()
    (project / "other/providers/mine.toml").write_text("not TOML")
    with serving() as url:
        (project / "providers/mine.toml").write_text(f'url = "{url}"')
        done = probe(project, "--provider=mine:m", "other/probes")
    assert done.status == 0, done.output


def test_a_refused_tool_fails_beside_a_selection(project):
    with serving(failing_when(lambda body: '"minimum"' in json.dumps(body), 400)) as url:
        done = probe(project, f"--provider={provider_file(project, url)}", TOOLS, "-k", "one_tool_is_called")
    assert (done.status, areas(done)) == (1, {"calls": 2, "own_tools": 10})
    assert "the tool refund is refused; cause: the keyword `minimum` at #/properties/cents" in done.output
    assert done.verdicts["own_tools.callable[track_order-whole]"] == "pass"


def test_a_selection_that_names_the_workload_and_misses_runs_nothing(project):
    assert probe(project, "--provider=reference", TOOLS, "-k", "own_tools and refnd").status == 5


def test_the_summary_counts_only_what_was_tried(project):
    done = probe(project, "--provider=reference", TOOLS, "-k", "own_tools.accepted")
    assert "your tools: 2 of 2 accepted\n" in done.output


def test_requests_that_never_draw_a_call_verify_nothing(project):
    done = probe(project, "--provider=reference:never-calls", REQUESTS)
    assert done.status == 2
    assert "no call in 3 answers with tools on offer" in done.output


def test_a_bad_scenario_file_stops_the_run_before_it_starts(project):
    (project / "probes" / "bad.yaml").write_text("senarios:\n  a: {prompts: Hi}")
    done = probe(project, "--provider=reference", "probes")
    assert done.status == 4 and "bad.yaml: Object contains unknown field `senarios`" in done.output
    assert "Traceback" not in done.output and not done.folder.exists()


def test_a_broken_rules_file_is_named_with_its_line(project):
    (project / "probes" / "rules.py").write_text("\nimport nothing_such")
    with pytest.raises(UsageError, match=r"rules\.py:2: ModuleNotFoundError"):
        load_own_rules(project)


def test_an_interrupted_run_is_resumed(tmp_path, monkeypatch):
    # Each request is in the file twice, and must be answered twice.
    bodies = [{"messages": [{"role": "user", "content": f"Question {number // 2}"}]} for number in range(30)]
    (tmp_path / "r.jsonl").write_text("\n".join(map(json.dumps, bodies)))
    answered, stalled, released, quota = Counter(), threading.Event(), threading.Event(), 0

    def responder(url, raw):
        if b"Question" in raw:
            if answered.total() >= quota:
                stalled.set()
                released.wait(60)
                return error(503, "too late")
            answered[json.loads(raw)["messages"][0]["content"]] += 1
        return respond(url, raw)

    with serving(responder) as url:
        arguments = [f"--provider={provider_file(tmp_path, url, concurrency=1)}", "--probe-requests=r.jsonl"]
        command = [sys.executable, "-m", "protoprobe", "run", "--probe-out=out", *arguments]
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        for quota, interruption in ((7, signal.SIGINT), (16, signal.SIGKILL)):  # noqa: B007
            stalled.clear()
            with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
                assert stalled.wait(60)
                process.send_signal(interruption)
                output = process.communicate(timeout=30)[0]
            assert process.returncode != 0
            assert ("to send only what is left" in output) == (interruption == signal.SIGINT)
        quota = 1000
        released.set()
        done = probe(tmp_path, *arguments)
        assert (done.status, set(answered.values()), len(answered)) == (0, {2}, 15), done.output
        assert done.run["results"][0]["measures"]["resumed"] == 16
        assert sum("Question" in json.dumps(exchange["request"]) for exchange in done.exchanges) == 30
        assert len(list(done.folder.glob("earlier/*/exchanges.jsonl"))) == 2

    assert len(list(unfinished_runs(done.folder, "mine"))) == 2
    clear_run_folder(done.folder)
    assert not list(unfinished_runs(done.folder, "mine")), "a finished run is not resumed"


def test_a_baseline_gives_the_f1_and_a_fall_in_calls_blocks(project):
    requests = project / "workload" / "requests.jsonl"
    requests.write_text(requests.read_text() * 30)

    def half_deaf(url, raw):
        return respond(url, raw.replace(b"Has order", b"Has it"))

    for responder, options in ((respond, ["--probe-out=before"]), (half_deaf, ["--probe-baseline=before"])):
        with serving(responder) as url:
            done = probe(project, f"--provider={provider_file(project, url)}", REQUESTS, *options)
    assert done.status == 1, done.output
    assert "F1 of call-or-not against the baseline: 66.7%" in done.output
    assert "schema accuracy: 30/30" in done.output
