"""Less of the interpreter's own work, before the first request and after the last."""

import atexit
import gc
from functools import partial

import pytest

# Most of what a run makes at its start lives to its end, so frequent collections find nothing.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # pytest would recompile the whole package, since it is a plugin. Only the probes hold assertions.
    getattr(config.pluginmanager.rewrite_hook, "_must_rewrite", set()).discard("protoprobe")
    if config.option.provider is not None:
        config.add_cleanup(partial(gc.set_threshold, *gc.get_threshold()))
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # The system frees memory faster than the last collections do.
