"""Loading a user's own rules, which register themselves."""

import runpy
import sys
import traceback
from functools import cache
from pathlib import Path

from protoprobe.core.errors import UsageError
from protoprobe.dialects import dialect_named
from protoprobe.rules import RULES


def load_rules(file: Path) -> None:
    """A file that the user named, and which must therefore declare a rule."""
    if not file.is_file():
        raise UsageError(f"{file}: no such file of rules")
    before = dict(RULES)
    _run(file)
    if before == RULES:
        raise UsageError(f"{file}: declares no rule; mark each with @protoprobe.rule(LEVEL, breaks=…)")
    _check_dialects()


@cache
def load_own_rules(project: Path) -> None:
    """`probes/rules.py` and each file in `probes/rules/`."""
    for file in sorted([*project.glob("probes/rules.py"), *project.glob("probes/rules/*.py")]):
        _run(file)
    _check_dialects()


def _run(file: Path) -> None:
    """As Python would, so that it can import its neighbours."""
    sys.path.append(str(file.resolve().parent))
    try:
        runpy.run_path(str(file), run_name=f"<{file}>")
    except (Exception, SystemExit) as error:
        steps = traceback.extract_tb(error.__traceback__)
        lines = [step.lineno for step in steps if step.filename == str(file)]
        place = f"{file}:{lines[-1]}" if lines else file
        raise UsageError(f"{place}: {type(error).__name__}: {error}") from None


def _check_dialects() -> None:
    """A rule for a misspelt dialect would never run, and so never object."""
    for rule in RULES.values():
        for name in [rule.dialects] if isinstance(rule.dialects, str) else rule.dialects or ():
            try:
                dialect_named(name)
            except UsageError as error:
                raise UsageError(f"the rule {rule.id}: {error}") from None
