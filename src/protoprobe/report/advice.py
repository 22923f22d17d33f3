"""What to do about a fault. The advice itself is in advice.toml."""

import tomllib
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path


@lru_cache(maxsize=1024)
def advice_for(rule: str) -> str:
    """The advice of the first pattern that matches a rule's id, or the name of the probe that made a finding."""
    return next(advice for pattern, advice in _patterns() if _matches(rule, pattern))


def _matches(rule: str, pattern: str) -> bool:
    # The first test only saves time: fnmatch compiles each pattern that it is given.
    return all(part in rule for part in pattern.split("*")) and fnmatchcase(rule, pattern)


@cache
def _patterns() -> list[tuple[str, str]]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["advice"]
    return [(pattern, entry["do"]) for entry in entries for pattern in entry["for"]]
