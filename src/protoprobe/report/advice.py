"""What to do about a fault. The advice itself is in advice.toml."""

import tomllib
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path


def advice_for(rule: str) -> str:
    """The advice of the first pattern that matches a rule's id, or the name of the probe that made a finding."""
    return next(advice for pattern, advice in _patterns() if fnmatchcase(rule, pattern))


@cache
def _patterns() -> list[tuple[str, str]]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["advice"]
    return [(pattern, entry["do"]) for entry in entries for pattern in entry["for"]]
