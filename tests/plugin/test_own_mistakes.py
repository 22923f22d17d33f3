"""A mistake in a user's probe or rule is never the provider's fault, and never a pass."""

import pytest
from support import inline
from support.running import probe, protoprobe

SOUND = "def test_sound(provider):\n    provider.ask('Say hello.')\n"
RULE = """
from protoprobe import Evidence, rule

@rule("error", breaks="It breaks.", dialects={dialects})
def ours(seen):
    "A rule."
    return {outcome}
"""


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (
            "def test_it(provider): provider.ask('Hi', parallel_tool_calls=False)",
            "unknown option 'parallel_tool",
        ),
        ("def test_it(provider): provider.ask('Hi', toolchoice='none')", "Did you mean tool_choice?"),
        ("def test_it(provider): provider.ask([{'role': 'user'}])", "a message must be a System, User"),
        ("def test_it(provider): provider.ask('Hi', tools=[{'name': 'f'}])", "a tool must be a Tool"),
        ("def test_it(provider): provider.ask('Hi', tool_choice='get_time')", "`tool_choice` must be"),
        ("def test_it(provider): provider.ask('Hi', output='json')", "`output` must be an Output"),
        ("def test_it(provider): provider.ask('Hi').txt", "no attribute 'txt'"),
        ("def test_it(provider, no_such_fixture): ...", "a fixture failed"),
        ("async def test_it(provider): assert False", "cannot be async"),
    ],
)
def test_a_probe_that_crashes_leaves_the_run_not_verified(tmp_path, source, cause):
    (tmp_path / "test_own.py").write_text(SOUND + source)
    done = inline.run(tmp_path, "--provider=reference", "test_own.py")
    summary = (done.folder / "summary.md").read_text()
    assert done.status == 1
    assert set(done.verdicts.values()) == {"pass", "inconclusive"}
    assert cause in done.run["results"][-1]["reason"]
    assert summary.partition("\n")[0].endswith("not verified")
    assert "2 probes crashed" in summary
    assert "the model did not" not in (done.folder / "report.html").read_text()
    assert inline.command(tmp_path, "compare", "out", "out").status == 2


def test_a_file_that_cannot_be_collected_leaves_the_run_partial(tmp_path):
    (tmp_path / "test_own.py").write_text(SOUND)
    (tmp_path / "test_broken.py").write_text("import nothing_such")
    files = ("test_own.py", "test_broken.py")
    assert inline.run(tmp_path, "--provider=reference", "--continue-on-collection-errors", *files).run[
        "partial"
    ]


def with_rule(folder, outcome, dialects=None):
    (folder / "probes").mkdir()
    (folder / "probes/test_own.py").write_text(SOUND)
    (folder / "probes/rules.py").write_text(RULE.format(outcome=outcome, dialects=dialects))
    return probe(folder, "--provider=reference", "probes")


def test_a_rule_that_raises_leaves_the_run_not_verified(tmp_path):
    done = with_rule(tmp_path, "seen.reply.txt")
    assert done.status
    assert "not verified" in (done.folder / "summary.md").read_text()


def test_a_rule_may_give_numbers_as_evidence(tmp_path):
    done = with_rule(tmp_path, "Evidence(5, 4)")
    assert done.run["results"][0]["findings"][0]["message"] == "received 5; expected 4"


def test_a_rule_for_a_misspelt_dialect_is_refused(tmp_path):
    run = with_rule(tmp_path, "None", ["openai"])
    check = protoprobe(tmp_path, "check", "--rules=probes/rules.py", "probes/rules.py")
    for done in (run, check):
        assert done.status == 4
        assert "the rule ours: unknown dialect 'openai'. Did you mean openai-chat" in done.output
