"""What all the commands share."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from support import inline
from support.running import protoprobe

from protoprobe.dialects import DIALECTS
from protoprobe.reference.server import ReferenceServer


@pytest.mark.parametrize("arguments", [[], ["chek"], ["check", "--jsno"], ["compare", "only-one"]])
def test_bad_usage_is_not_taken_for_not_verified(tmp_path, arguments):
    assert inline.command(tmp_path, *arguments).status == 4


def test_version(tmp_path):
    assert protoprobe(tmp_path, "--version").output.strip() == f"protoprobe {version('protoprobe')}"


def test_the_help_of_run_has_its_own_options_only(tmp_path):
    shown = inline.command(tmp_path, "run", "--help").output
    assert all(option in shown for option in ("--provider SPEC", "--probe-requests", "--probe-fuzz-seed"))
    assert "--doctest" not in shown


def test_a_closed_pipe_draws_no_traceback(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "protoprobe", "run", "--provider=reference", "-m", "smoke"]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("dialect", [name for name, each in DIALECTS.items() if each.models_path])
def test_a_served_provider_needs_no_model_named(tmp_path, dialect):
    with ReferenceServer() as server:
        provider = (f"--provider={server.base_url(dialect)}", f"--probe-dialect={dialect}")
        done = inline.run(tmp_path, *provider, *inline.suite("calls"), "-m", "smoke")
    assert (done.status, done.run["providers"][0]["model"]) == (0, "simulated")


def test_a_report_replaces_no_file_but_its_own(tmp_path):
    inline.run(tmp_path, "--provider=reference", *inline.suite("calls"), "-m", "smoke")
    assert [inline.command(tmp_path, "report", "out", "--out=site").status for _ in range(2)] == [0, 0]
    (tmp_path / "site/summary.md").write_text("Our notes on protoprobe.")
    assert inline.command(tmp_path, "report", "out", "--out=site").status == 4
    assert (tmp_path / "site/summary.md").read_text() == "Our notes on protoprobe."
