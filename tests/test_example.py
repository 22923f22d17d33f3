"""The committed runs are stored data of format 1, which every later release must open whole."""

import json

import pytest
from support.running import protoprobe
from support.shared import ROOT

from protoprobe.runs.folder import load_run, read_exchanges

OLD, NEW, OLLAMA = (
    ROOT / "reports/example" / name for name in ("llamacpp-b6191", "llamacpp-b9222", "ollama-0.24.0")
)


@pytest.mark.parametrize("folder", [OLD, NEW, OLLAMA], ids=lambda folder: folder.name)
def test_stored_run_opens_whole(folder):
    run, stored = load_run(folder), json.loads((folder / "run.json").read_text(encoding="utf-8"))
    assert [(r.probe, r.verdict, len(r.findings)) for r in run.results] == [
        (r["probe"], r["verdict"], len(r["findings"])) for r in stored["results"]
    ]
    assert {id for result in run.results for id in result.exchanges} <= {e.id for e in read_exchanges(folder)}


def test_gate_names_what_the_newer_build_broke(tmp_path):
    done = protoprobe(tmp_path, "compare", OLD, NEW, "--json")
    changes = json.loads(done.output)["decisions"][0]["changes"]
    assert done.status == 1
    assert {change["subject"] for change in changes if change["kind"] == "regression"} >= {
        "choice.required_overrides_the_prompt",
        "parallel_off_gives_one_call",
        "json_output_is_json",
    }


def test_report_is_rebuilt_from_the_runs(tmp_path):
    assert protoprobe(tmp_path, "report", OLD, NEW, OLLAMA, "--out=page.html").status == 0
    assert "Not safe to switch" in (tmp_path / "page.html").read_text(encoding="utf-8")
