"""The manual's examples run."""

import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "parsing.md"


def test_the_examples_run():
    names = {}
    for example in re.findall(r"^```python\n(.*?)^```$", MANUAL.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        exec(example, names)
    names["test_my_parser"]()
