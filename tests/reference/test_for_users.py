"""The simulated provider as users reach it: served, mocked and listed."""

import json
import re
import signal
import subprocess
import sys

import httpx
import pytest
from support.running import protoprobe
from support.shared import ROOT

from protoprobe import UsageError, mock_provider
from protoprobe.cli import list as listing

TOOL = {"name": "get_weather", "parameters": {"type": "object", "properties": {"city": {"type": "string"}}}}
BODY = {
    "model": "any",
    "messages": [{"role": "user", "content": "What is the weather in Oslo?"}],
    "tools": [{"type": "function", "function": TOOL}],
}


def arguments_of(response):
    return response.json()["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"]


def test_serve_commits_the_fault_on_loopback():
    command = [sys.executable, "-m", "protoprobe", "serve", "--fault", "arguments-as-object"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert "simulated" in server.stdout.readline()
            url = re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0]
            response = httpx.post(f"{url}/chat/completions", json=BODY, trust_env=False)
        finally:
            server.terminate()
    assert isinstance(arguments_of(response), dict)
    assert server.returncode == -signal.SIGTERM


def test_mock_answers_with_and_without_a_fault():
    url = "http://127.0.0.1:9/v1/chat/completions"
    with mock_provider():
        assert isinstance(json.loads(arguments_of(httpx.post(url, json=BODY))), dict)
    with mock_provider("arguments-double-encoded"):
        assert isinstance(json.loads(arguments_of(httpx.post(url, json=BODY))), str)


def test_misspelt_fault_is_named():
    with pytest.raises(UsageError, match="Did you mean stream-index-constant"):
        mock_provider("stream-index-constnt")


def test_list_shows_all_four(tmp_path):
    done = protoprobe(tmp_path, "list")
    assert done.status == 0
    for name in (
        "choice.required_overrides_the_prompt",
        "arguments_are_json",
        "deepseek",
        "stream-index-constant",
    ):
        assert re.search(f"^{name} ", done.output, re.MULTILINE)


def test_rule_reference_is_current():
    """Regenerate it with `make docs`."""
    table = protoprobe(ROOT, "list", "rules", "--markdown").output
    assert table.startswith(listing.as_markdown([next(listing.rules())]))
    assert table in (ROOT / "docs" / "rules.md").read_text()
