"""A project's own rules."""

import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from traceback import extract_tb

from protoprobe.core.errors import UsageError


@cache
def load_own_rules(project: Path) -> None:
    """Run `probes/rules.py` and each file in `probes/rules/`, whose `@rule` functions register themselves."""
    folder = project / "probes"
    for path in sorted([*folder.glob("rules.py"), *folder.glob("rules/*.py")]):
        spec = spec_from_file_location(f"protoprobe_own_rules_{path.stem}", path)
        assert spec and spec.loader
        module = sys.modules[spec.name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
            place = f"{path}:{lines[-1]}" if lines else path
            raise UsageError(f"{place}: {type(error).__name__}: {error}") from None
