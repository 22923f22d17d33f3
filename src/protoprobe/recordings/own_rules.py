"""Loading a user's own rules."""

import runpy
import sys
import traceback
from pathlib import Path

from protoprobe.core.errors import UsageError
from protoprobe.rules import RULES


def load_rules(file: Path) -> None:
    """Run `file` as Python would, so that it can import its neighbours, and keep the rules that it declares."""
    if not file.is_file():
        raise UsageError(f"{file}: no such file of rules")
    before = dict(RULES)
    sys.path.append(str(file.resolve().parent))
    try:
        runpy.run_path(str(file), run_name=f"<{file}>")
    except (Exception, SystemExit) as error:
        lines = [
            step.lineno for step in traceback.extract_tb(error.__traceback__) if step.filename == str(file)
        ]
        place = f"{file}:{lines[-1]}" if lines else file
        raise UsageError(f"{place}: {type(error).__name__}: {error}") from None
    if before == RULES:
        raise UsageError(f"{file}: declares no rule; mark each with @protoprobe.rule(LEVEL, breaks=…)")
