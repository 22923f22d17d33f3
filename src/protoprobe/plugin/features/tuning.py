"""Less of the interpreter's own work, before the first request and after the last."""

import atexit
import gc
from contextlib import ExitStack

import pytest

from protoprobe.core.garbage import seldom_collecting


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # pytest would recompile the whole package, since it is a plugin. Only the probes hold assertions.
    getattr(config.pluginmanager.rewrite_hook, "_must_rewrite", set()).discard("protoprobe")
    if config.option.provider is not None:
        resources = ExitStack()
        resources.enter_context(seldom_collecting())
        config.add_cleanup(resources.close)
        atexit.register(gc.freeze)  # The system frees memory faster than the last collections do.
