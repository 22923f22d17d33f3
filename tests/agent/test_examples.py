"""The client examples in the manual run as they are printed."""

import re
from pathlib import Path

import pytest

import protoprobe
from protoprobe.agent.connection import connect

ROOT = Path(__file__).parents[2]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


EXAMPLES = {
    f"{page}:{number}": block
    for page in ("README.md", "docs/client.md")
    for number, block in enumerate(python_blocks(page), 1)
    if "connect(" in block
}


@pytest.fixture(autouse=True)
def only_the_reference(monkeypatch):
    monkeypatch.setattr(protoprobe, "connect", lambda spec, **options: connect("reference"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs_and_prints_what_its_comments_say(name, capsys):
    exec(compile(EXAMPLES[name], name, "exec"), {"__name__": "__main__"})
    printed = capsys.readouterr().out.splitlines()
    assert printed
    for promised in re.findall(r"print\(.*\)  # (.*)", EXAMPLES[name]):
        assert promised in printed


def test_the_page_opens_with_the_whole_client():
    assert all(name in EXAMPLES["docs/client.md:1"] for name in ("@tool", "run_tools(", "extract("))
