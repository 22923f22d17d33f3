import json
import shlex

import pytest
from support.inline import run

FAULTY = "--provider=reference:named-choice-matched-by-prefix"
RULE = "named_choice_calls_that_tool"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    cwd = tmp_path_factory.mktemp("fuzz")
    return run(cwd, FAULTY, "-m", "fuzz", "--probe-fuzz-budget=70", "--probe-fuzz-seed=4")


def saved(finished, suffix):
    (path,) = (finished.folder / "fuzz").glob(f"*{suffix}")
    return path


def test_the_run_fails_within_its_stated_budget_and_says_where_the_report_is(found):
    assert (found.status, found.rules()) == (1, {RULE})
    assert "about 71 requests" in found.output and len(found.exchanges) <= 71
    assert saved(found, ".md").name in found.output
    assert "Found by fuzzing" in (found.folder / "report.html").read_text()


def test_the_curl_line_and_the_bug_report_hold_the_request_that_failed(found):
    cited = found.run["results"][0]["findings"][0]["exchange"]
    exchange = next(each for each in found.exchanges if each["id"] == cited)
    line, report = saved(found, ".sh").read_text(), saved(found, ".md").read_text()
    words = shlex.split(line)
    assert json.loads(words[words.index("--data-raw") + 1]) == exchange["request"]["body"]
    for part in (
        line,
        exchange["response"]["body"],
        "3 of 3 resends",
        "seed 4",
        "calls that tool and no other",
    ):
        assert part in report


def test_the_scenario_reruns_and_fails_for_the_same_rule_until_the_fault_is_gone(found, tmp_path):
    again = run(tmp_path, FAULTY, saved(found, ".json"))
    assert (again.status, again.rules()) == (1, {RULE})
    assert again.exchanges[-1]["request"]["body"] in [each["request"]["body"] for each in found.exchanges]
    assert run(tmp_path, "--provider=reference", saved(found, ".json")).status == 0


def test_a_replay_takes_the_recorded_seed_and_a_later_run_shelves_the_files(found, tmp_path):
    replayed = run(tmp_path, "-m", "fuzz", f"--probe-replay={found.folder}")
    assert saved(replayed, ".json").read_text() == saved(found, ".json").read_text()
    clean = run(tmp_path, "--provider=reference", "-m", "fuzz", "--probe-fuzz-budget=25")
    assert clean.status == 0 and not (clean.folder / "fuzz").exists()
    assert len(list(clean.folder.glob("earlier/*/fuzz/*.md"))) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--probe-fuzz-seed=4"], "need -m fuzz"), (["-m", "fuzz", "--probe-fuzz-budget=5"], "20 or more")],
)
def test_bad_options_are_usage_errors(tmp_path, arguments, message):
    finished = run(tmp_path, "--provider=reference", *arguments)
    assert finished.status == 4 and message in finished.output
