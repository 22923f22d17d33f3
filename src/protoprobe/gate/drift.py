"""How the shape of responses changed between two runs. It is shown, and never blocks."""

import re
from collections import defaultdict
from collections.abc import Iterable

from protoprobe.runs.decision import Drift
from protoprobe.runs.model import ProviderInfo, Result

_LAST_STEP = re.compile(r"(\[\]|\.[^.()\[\]]+|\([^()]*\))$")


def drift(was: ProviderInfo, now: ProviderInfo, pairs: Iterable[tuple[Result, Result]]) -> list[Drift]:
    """The outermost fields that differ, over the probes that got an answer in both runs."""
    if was.dialect != now.dialect:
        return []
    answered = [(before, after) for before, after in pairs if before.fields and after.fields]
    old = _types(was, (before for before, _ in answered))
    new = _types(now, (after for _, after in answered))
    return [
        Drift(path=path, before=sorted(old.get(path, ())), after=sorted(new.get(path, ())))
        for path in sorted(old.keys() | new.keys())
        if old.get(path) != new.get(path) and _could_be_in(old, path) and _could_be_in(new, path)
    ]


def _types(provider: ProviderInfo, results: Iterable[Result]) -> dict[str, set[str]]:
    positions = {position for result in results for position in result.fields}
    types: defaultdict[str, set[str]] = defaultdict(set)
    for position, field in enumerate(provider.fields):
        if position in positions:
            path, _, kind = field.rpartition(" ")
            types[path].add(kind)
    return dict(types)


def _could_be_in(shape: dict[str, set[str]], path: str) -> bool:
    """Where the parent is missing, the parent is the news. An array that happened to stay empty is none."""
    if path in shape:
        return True
    step = _LAST_STEP.search(path)
    if not step or step[0].startswith("("):
        return True
    return step[0] != "[]" and "object" in shape.get(path[: step.start()], ())
