"""The plugin in somebody else's project."""

import subprocess
import sys

from support.running import probe

OWN_PROBES = '''
import pytest
from protoprobe.fixtures import SCENARIOS, TOOLS

@pytest.fixture
def city():
    return "Oslo"

def test_with_a_fixture(provider, city):
    assert provider.ask(f"What is the weather in {city}?", tools=[TOOLS["get_weather"]]).tool_calls

@pytest.mark.parametrize("word", ["a", "b"])
def test_asserts(provider, word):
    """The answer is one letter."""
    assert provider.ask("Say hello.").text == word

def test_sends_nothing(provider):
    pass

def test_skips(provider):
    pytest.skip("not today")

def test_crashes(provider):
    raise KeyError("oops")
'''


def test_own_probes_get_honest_verdicts(tmp_path):
    (tmp_path / "probes").mkdir()
    (tmp_path / "probes" / "test_own.py").write_text(OWN_PROBES)
    done = probe(tmp_path, "--provider=reference", "-k", "(test_own or one_tool_is_called) and whole")
    assert done.verdicts == {
        "calls.one_tool_is_called[whole]": "pass",
        "own.with_a_fixture[whole]": "pass",
        "own.asserts[a-whole]": "fail",
        "own.asserts[b-whole]": "fail",
        "own.sends_nothing[whole]": "inconclusive",
        "own.skips[whole]": "inconclusive",
        "own.crashes[whole]": "inconclusive",
    }
    assert "own.asserts: The answer is one letter." in done.output
    assert "KeyError" in done.output


def test_the_whole_project_as_a_path_keeps_the_suite(project):
    done = probe(
        project, "--provider=reference", ".", "-k", "calls.one_tool_is_called or own.asks_twice[whole]"
    )
    assert set(done.verdicts) == {
        "calls.one_tool_is_called[whole]",
        "calls.one_tool_is_called[streamed]",
        "own.asks_twice[whole]",
    }


def test_without_a_provider_only_ordinary_tests_run(tmp_path):
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["protoprobe"]')
    (tmp_path / "test_probe.py").write_text("def test_probe(provider):\n    assert False")
    (tmp_path / "test_plain.py").write_text(
        "import pytest\n@pytest.fixture\ndef provider():\n    return 7\n"
        "def test_plain(provider):\n    assert provider == 7"
    )
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0
    assert "1 passed, 1 deselected" in done.stdout
    assert not (tmp_path / "reports").exists()
