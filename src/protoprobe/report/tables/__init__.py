"""Tables drawn from a run's measures. Each module here has `tables(run)`; every report format shows them."""

import pkgutil
from dataclasses import dataclass
from importlib import import_module

from protoprobe.runs.model import Run


@dataclass(frozen=True)
class Table:
    title: str
    note: str  # How to read it, in a sentence or two.
    columns: list[str]
    rows: list[list[str]]


def tables_of(run: Run) -> list[Table]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return [table for module in modules for table in module.tables(run) if table.rows]
