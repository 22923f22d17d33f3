"""An endless, repeatable stream of examples from a Hypothesis strategy.

Hypothesis's own backend mixes in constants from whichever local modules are loaded. Finding them is slow, and
it would give one seed different requests in different projects. So the choices come from a backend of ours.
"""

import threading
from collections.abc import Iterator
from random import Random
from typing import Any, NoReturn, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

T = TypeVar("T")

BACKEND = "protoprobe"
BATCH = 50

# Hypothesis makes the backend itself, and reseeds the global generator while it runs, so threads take turns.
_TURN = threading.Lock()


class _Seeded(PrimitiveProvider):
    source = Random()

    def draw_boolean(self, p: float = 0.5) -> bool:
        return self.source.random() < p

    def draw_integer(self, min_value: int | None = None, max_value: int | None = None, **_: Any) -> int:
        assert min_value is not None and max_value is not None
        return self.source.randint(min_value, max_value)

    def _not_drawn(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError("this backend draws only booleans and bounded integers")

    draw_float = draw_string = draw_bytes = _not_drawn


AVAILABLE_PROVIDERS[BACKEND] = _Seeded


def examples(strategy: st.SearchStrategy[T], seed: str) -> Iterator[T]:
    source, batch = Random(seed), list[T]()

    @settings(
        settings.get_profile("default"),  # Whatever profile the project has loaded.
        backend=BACKEND,
        max_examples=BATCH,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(example: T) -> None:
        batch.append(example)

    while True:
        with _TURN:
            _Seeded.source = source
            collect()
        yield from batch[1:]  # The first is always the simplest example.
        batch.clear()
