"""`--probe-clients` and `protoprobe clients`."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module, metadata

import pytest
from support import inline
from support.running import protoprobe

from protoprobe.clients import catalogue, examinee, selection
from protoprobe.clients.messages import Hung
from protoprobe.clients.worker import feed
from protoprobe.runs.folder import load_run, lock_run_folder, read_exchanges

FAULTY = "reference:stream-index-missing"
PROBES = ("-m", "smoke", "-k", "one_tool_is_called")


class InProcess:
    """In place of a worker, which takes seconds to load its library."""

    deaths = 0

    def __init__(self, adapter):
        self.adapter = adapter

    def feed(self, case):
        return feed(import_module(self.adapter), case)

    def close(self):
        pass


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    monkeypatch.setattr(examinee, "ClientProcess", InProcess)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return inline.run(tmp_path_factory.mktemp("run"), "--provider=reference", f"--provider={FAULTY}", *PROBES)


@pytest.fixture
def here(recorded, tmp_path):
    shutil.copytree(recorded.folder, tmp_path / "out")
    return tmp_path


def survivals(folder):
    return {(p.name, each.client): each for p in load_run(folder).providers for each in p.clients or ()}


def without(document, key):
    if isinstance(document, dict):
        return {name: without(value, key) for name, value in document.items() if name != key}
    return [without(value, key) for value in document] if isinstance(document, list) else document


def test_real_command_with_every_real_library(here):
    (here / "openai.py").write_text("raise SystemExit('a file of the user')")
    done = protoprobe(here, "clients", "out")
    assert done.status == 1, done.output
    found = survivals(done.folder)
    assert {key: set(each.fates) for key, each in found.items()} == {
        ("reference", "openai-chat"): {"same"},
        ("reference", "langchain"): {"same"},
        ("reference", "pydantic-ai"): {"same"},
        (FAULTY, "openai-chat"): {"same", "crashed"},
        (FAULTY, "langchain"): {"same", "silently different"},
        (FAULTY, "pydantic-ai"): {"same"},
    }
    assert f"client openai-chat (openai {metadata.version('openai')}): crashed in " in done.output
    assert "[chat_call_delta_has_an_index]" in done.output
    for name in ("report.html", "summary.md"):
        page = (done.folder / name).read_text()
        assert "Will my client survive?" in page
        assert "In openai-chat" in page
        assert "crashed: TypeError" in page


def test_ordinary_run_feeds_nothing_and_imports_nothing(recorded):
    assert not survivals(recorded.folder)
    assert "survive" not in (recorded.folder / "report.html").read_text()
    code = "import sys, protoprobe.plugin.features.clients, protoprobe.cli.clients; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"openai", "anthropic", "langchain_core", "pydantic_ai", "httpx2"} & set(loaded)


@pytest.mark.parametrize("dialect", ["anthropic", "openai-responses"])
def test_option_adds_the_table_to_a_live_run(tmp_path, dialect):
    done = inline.run(
        tmp_path, "--provider=reference", f"--probe-dialect={dialect}", "--probe-clients", *PROBES
    )
    [(key, survival)] = survivals(done.folder).items()
    assert (done.status, key, set(survival.fates)) == (0, ("reference", dialect), {"same"})
    assert f"same in {survival.recorded} of {survival.recorded}" in done.output


def test_dialect_with_no_client_says_so(tmp_path):
    done = inline.run(tmp_path, "--provider=reference", "--probe-dialect=ollama", "--probe-clients", *PROBES)
    assert "clients: there is none for the ollama dialect" in done.output
    again = inline.command(tmp_path, "clients", "out")
    assert (again.status, "the run has ollama, and the clients read" in again.output) == (4, True)


def test_nothing_stored_is_lost(here, monkeypatch):
    file, log = here / "out/run.json", (here / "out/exchanges.jsonl").read_bytes()
    before = json.loads(file.read_text()) | {"ticket": "ours"}
    before["results"][0]["findings"] = [{"rule": "r", "level": "note", "message": "m", "owner": "us"}]
    file.write_text(json.dumps(before, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert inline.command(here, "clients", "out/run.json", "--client=pydantic-ai").status == 0
    assert inline.command(here, "clients", "out", "--client=openai-chat").status == 1
    earlier = survivals(here / "out")
    gone = [replace(c, packages=("gone",)) if c.name == "pydantic-ai" else c for c in catalogue.CLIENTS]
    monkeypatch.setattr(catalogue, "CLIENTS", gone)
    done = inline.command(here, "clients", "out")
    assert without(done.run, "clients") == without(before, "clients")
    assert (here / "out/exchanges.jsonl").read_bytes() == log
    assert survivals(done.folder)[FAULTY, "pydantic-ai"] == earlier[FAULTY, "pydantic-ai"]
    beside = [each for result in load_run(done.folder).results for each in result.clients.values()]
    assert {frozenset(each) for each in beside} == {frozenset({"openai-chat", "langchain", "pydantic-ai"})}


def test_runs_side_by_side_keep_their_clients(here, recorded):
    inline.command(here, "clients", "out", "--client=openai-chat")
    inline.command(here, "report", "out", recorded.folder, "--no-baseline", "-o", "both")
    summary = (here / "both/summary.md").read_text()
    assert "In openai-chat: crashed: TypeError" in summary
    assert "not run" in summary


def test_limit_keeps_the_responses_that_findings_cite(here):
    done = inline.command(here, "clients", "out", "--client=openai-chat", "--limit=1")
    survival = survivals(done.folder)[FAULTY, "openai-chat"]
    assert survival.fates == {"crashed": 1}
    assert f"crashed in 1 of 1; {survival.recorded - 1} more not fed" in done.output


def test_huge_bodies_and_halves_of_responses_are_left_out(recorded):
    run, exchanges = load_run(recorded.folder), list(read_exchanges(recorded.folder))
    reply = next(each for each in exchanges if each.method == "POST")
    odd = [replace(reply, body=b" " * (selection.LARGEST_BODY + 1)), replace(reply, mishap="dropped"), reply]
    chosen = selection.select(run, odd, 10)
    assert (chosen.positions, chosen.recorded) == ({2}, {reply.provider: 2})
    large = selection.select(run, [replace(reply, body=b" " * 400_000)] * 50, 100)
    assert len(large.positions) == 5


def test_client_that_keeps_hanging_is_given_up_and_not_verified(here, monkeypatch):
    class Hanging(InProcess):
        fed = 0

        def feed(self, case):
            self.fed += 1
            self.deaths += self.fed > 2  # After its controls.
            return Hung(30) if self.deaths else super().feed(case)

    monkeypatch.setattr(examinee, "ClientProcess", Hanging)
    done = inline.command(here, "clients", "out", "--client=openai-chat")
    assert done.status == 2
    assert sum(each.fed for each in survivals(done.folder).values()) == examinee.MOST_DEATHS
    assert "not verified: it hung or died 3 times" in done.output


def test_interrupt_while_feeding_keeps_the_run(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(InProcess, "feed", interrupt)
    done = inline.run(tmp_path, "--provider=reference", "--probe-clients", *PROBES)
    assert set(done.verdicts.values()) == {"pass"}
    assert "no client was fed; to do it now: protoprobe clients " in done.output


def test_missing_libraries_stop_a_run_before_its_first_request(tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "CLIENTS", [replace(c, packages=("gone",)) for c in catalogue.CLIENTS])
    done = inline.run(tmp_path, "--provider=reference", "--probe-clients")
    assert (done.status, done.folder.exists()) == (4, False)
    assert "not installed: gone; run pip install 'protoprobe[clients]'" in done.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere: not a run"),
        (["out/summary.md"], "not a run"),
        (["out", "--client=langchian"], "unknown client 'langchian'"),
        (["out", "--limit=0"], "1 or more"),
    ],
)
def test_bad_usage(here, arguments, message):
    done = inline.command(here, "clients", *arguments)
    assert (done.status, message in done.output) == (4, True), done.output


def test_damaged_or_busy_run_is_left_as_it_is(here):
    before = (here / "out/run.json").read_bytes()
    with ExitStack() as resources:
        lock_run_folder(here / "out", resources)
        assert "another run is writing" in inline.command(here, "clients", "out").output
    with (here / "out/exchanges.jsonl").open("a") as log:
        log.write("{}\n")
    done = inline.command(here, "clients", "out")
    assert (done.status, "not a recorded exchange" in done.output) == (4, True)
    assert (here / "out/run.json").read_bytes() == before
