"""Probes that are made from a user's data. They are pytest functions like any other."""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import pytest


class GeneratedProbes(pytest.Module):
    """A module that has no source. The stem of its path is the probes' area."""

    def __init__(self, *, make: Callable[[], Mapping[str, Callable[..., None]]], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._make = make

    def _getobj(self) -> ModuleType:
        module = ModuleType(self.path.stem)
        vars(module).update(self._make())
        return module

    def funcnamefilter(self, name: str) -> bool:
        return True
