"""The hooks that a feature, or a project's conftest.py, may implement."""

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from protoprobe.runs.model import Run


def pytest_protoprobe_finish(config: pytest.Config, run: "Run", folder: Path) -> None:
    """Every result is in. `run` may still be changed: the gate, run.json and the reports come after."""
