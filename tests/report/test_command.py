"""`protoprobe report`."""

from pathlib import Path

import pytest
from report.pages import evidence_of, headline_of, text_of
from report.samples import exchange, faulty, result, run_of, sound, store
from support.running import protoprobe

from protoprobe.cli import main
from protoprobe.gate.decide import compare


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store(Path("old"), sound(), [exchange("x1", request_body="sent last week")])
    store(Path("new"), faulty(), [exchange("x1", request_body="sent today")])


def report(*arguments):
    assert main(["report", *arguments, "--out=page.html"]) == 0
    return Path("page.html").read_text(encoding="utf-8")


def contents(*folders):
    return {file: file.read_bytes() for folder in folders for file in Path(folder).iterdir()}


def test_the_command_writes_to_a_new_folder(tmp_path):
    before = contents("old", "new")
    done = protoprobe(tmp_path, "report", "old", "new/run.json")
    [page] = Path("reports").glob("*/report.html")
    assert done.status == 0 and str(page) in done.output
    assert "Not safe to switch. acme (new), against acme (old): 1 regression" in done.output
    assert "regression" in page.with_name("summary.md").read_text(encoding="utf-8")
    assert contents("old", "new") == before


def test_providers_and_exchanges_of_one_name_stay_apart():
    requests = [held["request"] for cell in evidence_of(report("old", "new")) for held in cell]
    assert requests == ['"sent today"', '"sent last week"']


def test_runs_in_folders_of_one_name_stay_apart():
    text = text_of(report(store(Path("a/out"), sound()), store(Path("b/out"), faulty())))
    assert "acme (run 2), against acme (run 1)" in text


@pytest.mark.parametrize(
    ("arguments", "title"),
    [
        ("old new", "Not safe to switch"),
        ("new old", "Safe to switch"),
        ("new new", "Safe to switch"),
        ("old new --baseline=new", "Safe to switch"),
        ("old new --no-baseline", "Not safe: 1 of 2 providers"),
        ("old", "No fault found"),
    ],
)
def test_choice_of_baseline(arguments, title):
    assert headline_of(report(*arguments.split()))[1] == title


def test_a_provider_is_held_to_its_namesake_in_the_first_run():
    both = run_of(*sound("a").results, *faulty("b").results)
    assert headline_of(report(store(Path("one"), both), store(Path("two"), both)))[1] == "Safe to switch"
    assert headline_of(report("one", "--baseline=a"))[1] == "Not safe to switch"


def test_a_stored_decision_is_kept():
    run = faulty()
    run.gate = compare(faulty(), run)
    assert headline_of(report(store(Path("gated"), run)))[1] == "Safe to switch"
    assert headline_of(report("gated", "--no-baseline"))[1] == "Not safe"


def test_the_projects_waivers_apply():
    waiver = '[[tool.protoprobe.waive]]\nrule = "required_choice_makes_a_call"\nreason = "we retry"\n'
    Path("pyproject.toml").write_text(waiver)
    assert headline_of(report("old", "new"))[1] == "Safe to switch"
    assert headline_of(report("old", "new", "--no-policy"))[1] == "Not safe to switch"


def test_a_partial_run_casts_doubt_on_its_own_providers_only():
    page = report("old", store(Path("cut"), sound("other", partial=True)), "--no-baseline")
    assert "Not verified: other. No fault found: acme." in text_of(page)
    assert headline_of(report("cut", "old"))[0] == "doubt"


def test_a_run_file_with_only_the_fixed_keys_is_enough(capsys):
    finding = '{"rule": "r", "level": "error", "message": "m"}'
    row = f'{{"probe": "p", "provider": "acme", "verdict": "fail", "findings": [{finding}]}}'
    Path("bare.json").write_text(f'{{"format": 1, "results": [{row}]}}')
    assert headline_of(report("bare.json"))[1] == "Not safe"
    assert "no exchanges.jsonl" in capsys.readouterr().err


def test_a_run_may_rebuild_its_own_report():
    assert main(["report", "new", "--out=new"]) == 0
    assert headline_of(Path("new/report.html").read_text(encoding="utf-8"))[1] == "Not safe"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("old new --out=old", "belongs to a run"),
        ("old new --out=new/report.html", "belongs to a run"),
        ("new --out=old", "belongs to a run"),
        ("old --out=old/run.json", "not a page"),
        ("old --out=old/exchanges.jsonl", "not a page"),
        ("old --out=old/run.json/deeper", "Not a directory"),
        ("old missing", "missing"),
        ("old new --baseline=acme", "acme (old)"),
        ("old apart", "--no-baseline"),
        ("damaged --out=page.html", "exchanges.jsonl:1"),
    ],
)
def test_bad_usage_names_the_cause_and_changes_nothing(arguments, cause, capsys):
    store(Path("apart"), run_of(result("other.probe[whole]")))
    Path(store(Path("damaged"), sound()), "exchanges.jsonl").write_text('{"id": 1}\n')
    before = contents("old", "new")
    assert main(["report", *arguments.split()]) == 4
    assert cause in capsys.readouterr().err
    assert contents("old", "new") == before
