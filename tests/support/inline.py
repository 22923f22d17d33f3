"""Running the command inside the test's own process, which saves the start-up of a new one."""

import contextlib
import io
import sys
from pathlib import Path

import pytest

from protoprobe.cli import main
from support.running import Finished

INLINE = ("--capture=no", "--import-mode=importlib", "--assert=plain", "-p", "no:faulthandler")


def suite(*areas):
    """Arguments that collect only these areas of the built-in suite."""
    return ["--pyargs", *(f"protoprobe.probes.test_{area}" for area in areas)]


def command(cwd, *arguments, out="out"):
    """`protoprobe ARGUMENTS…` in `cwd`."""
    output, modules = io.StringIO(), set(sys.modules)
    with (
        pytest.MonkeyPatch.context() as patch,
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
    ):
        patch.chdir(cwd)
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("COLUMNS", "200")
        status = main([str(argument) for argument in arguments])
    for name in set(sys.modules) - modules:
        if str(getattr(sys.modules[name], "__file__", "")).startswith(str(cwd)):
            del sys.modules[name]
    return Finished(int(status), output.getvalue(), Path(cwd, out))


def run(cwd, *arguments, out="out"):
    """`protoprobe run`, with the run in `cwd/out`."""
    return command(cwd, "run", f"--probe-out={out}", *INLINE, *arguments, out=out)
