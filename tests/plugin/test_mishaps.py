"""Runs that are interrupted, killed, crowded or out of room, and probes that never start."""

import gc
import json
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from contextlib import contextmanager

import pytest
from support.inline import command, run
from support.running import Finished
from support.serving import provider_file, serving

from protoprobe.config.spec import Overrides, resolve
from protoprobe.core.request import Request, User
from protoprobe.probing import endpoint
from protoprobe.probing.session import Session
from protoprobe.reference.service import respond

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def start(project, *arguments, before=""):
    # A shell's background jobs ignore SIGINT, and their children inherit that.
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {before}\n"
    script += "from protoprobe.cli import main; raise SystemExit(main())"
    return subprocess.Popen(
        [sys.executable, "-B", "-c", script, "run", "--probe-out=out", "test_own.py", *arguments],
        cwd=project,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@contextmanager
def stuck_run(project):
    """A run whose first provider hangs at its first request, and whose second hangs at its last probe."""
    is_stuck, is_over = threading.Event(), threading.Event()

    def answer(url, body):
        if b"Quito" in body:
            is_stuck.set()
        if b"Quito" in body or b'"hung"' in body:
            is_over.wait(60)
        return respond(url, body)

    with serving(answer) as url:
        files = [provider_file(project, url, name, model=name, concurrency=1) for name in ("hung", "alive")]
        with start(project, *(f"--provider={file}" for file in files), "-k", "whole") as process:
            try:
                assert is_stuck.wait(60)
                yield process
            finally:
                process.kill()
                is_over.set()


def test_a_second_ctrl_c_does_not_make_the_run_whole(project):
    (project / "conftest.py").write_text("def pytest_keyboard_interrupt():\n    raise KeyboardInterrupt")
    with stuck_run(project) as process:
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=30)
    done = Finished(process.returncode, output, project / "out")
    assert (done.status, done.run["partial"], len(done.verdicts)) == (2, True, 2)


def test_no_room_at_all_is_a_clear_error(project):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    with start(project, "--provider=reference", before=no_room) as process:
        output, _ = process.communicate(timeout=30)
    assert (process.returncode, "Traceback" in output) == (4, False)


def test_ctrl_c_keeps_what_was_finished_even_behind_a_dead_provider(project):
    with stuck_run(project) as process:
        rival = run(project, "--provider=reference", "test_own.py")
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=30)
    assert (rival.status, "another run is writing" in rival.output) == (4, True)
    done = Finished(process.returncode, output, project / "out")
    assert (done.status, done.run["partial"]) == (2, True)
    assert done.verdicts == {"own.calls[Oslo-whole]": "pass", "own.calls[Lima-whole]": "pass"}
    assert len(done.exchanges) == 4
    assert (done.folder / "report.html").stat().st_size
    assert command(project, "compare", "out", "out").status == 2


def test_kill_leaves_whole_exchanges_and_a_run_that_nothing_accepts(project):
    with stuck_run(project):
        pass
    assert [e["response"]["status"] for e in Finished(0, "", project / "out").exchanges] == [200] * 4
    assert run(project, "--provider=reference", "test_own.py", out="good").status == 0
    assert command(project, "compare", "good", "out").status == 2
    assert command(project, "compare", "out", "good", "--baseline-provider=alive").status == 2
    assert run(project, "--provider=reference", "test_own.py").status == 0  # The lock died with it.


def test_full_disk_is_one_clear_error(project):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))"
    with start(project, "--provider=reference", before=limit) as process:
        output, _ = process.communicate(timeout=60)
    assert process.returncode == 4
    assert output.count("cannot write") == 1
    assert "exchanges.jsonl: File too large" in output
    assert "Traceback" not in output
    assert json.loads((project / "out" / "run.json").read_text())["partial"]
    assert not list((project / "out").glob(".*.*"))


def test_memory_does_not_grow_with_the_exchanges(tmp_path, monkeypatch):
    monkeypatch.setattr(endpoint, "KEPT_ANSWERS", 4)
    with (
        serving(lambda url, body: respond(url, body.replace(b"~", b""))) as url,
        Session([resolve(str(provider_file(tmp_path, url)), Overrides())], tmp_path, tmp_path) as session,
    ):

        def held_after(numbers):
            for number in numbers:
                request = Request(messages=[User(f"Say {number}." + "~" * 10_000)], model="m")
                assert session.endpoints["mine"].share(request, 0).answered
            gc.collect()
            return tracemalloc.get_traced_memory()[0]

        session.endpoints["mine"].open()
        tracemalloc.start()
        try:
            early, late = held_after(range(10, 20)), held_after(range(20, 60))
        finally:
            tracemalloc.stop()
    assert late - early < 40 * 10_000 / 4


ODD_PROBES = """
import pytest

READY = []

@pytest.fixture(autouse=True)
def prepare():
    READY.append(True)

@pytest.fixture
def broken():
    raise OSError("no database")

@pytest.fixture
def ask(provider):
    return provider.ask

def test_through_a_fixture(ask):
    assert READY and ask("Say hello.")

def test_needs_the_autouse_fixture(provider):
    assert len(READY) == 2 and provider.ask("Say hello.")

def test_fixture_fails(provider, broken): ...

@pytest.mark.skip(reason="not today")
def test_marked(provider): ...

@pytest.mark.measure
def test_costly(provider):
    provider.ask("Say hello.")
"""


def test_probes_that_never_start_stay_in_the_run(tmp_path):
    (tmp_path / "test_odd.py").write_text(ODD_PROBES)
    done = run(tmp_path, "--provider=reference", "test_odd.py", "-k", "whole", "--probe-repeat=2")
    assert done.status == 1
    assert {r["probe"]: (r["verdict"], r["reason"], len(r["exchanges"])) for r in done.run["results"]} == {
        "odd.through_a_fixture[whole]": ("pass", "", 2),
        "odd.needs_the_autouse_fixture[whole]": ("pass", "", 2),
        "odd.fixture_fails[whole]": ("inconclusive", "a fixture failed: OSError('no database')", 0),
        "odd.marked[whole]": ("inconclusive", "skipped: not today", 0),
    }
    assert len(run(tmp_path, "--provider=reference", "test_odd.py", "-m", "measure").verdicts) == 2
