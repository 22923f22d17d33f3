"""`protoprobe run`: pytest with the plugin on, from any folder."""

import argparse
import gc
from importlib import import_module
from types import SimpleNamespace

import pytest

from protoprobe.core.errors import UsageError

_TAKE_A_PATH = (
    "--provider",
    *(f"--probe-{name}" for name in ("out", "baseline", "replay", "tools", "requests")),
)


def main(arguments: list[str]) -> int:
    if {"-h", "--help"} & set(arguments):
        print(_help(), end="")
        return 0
    if not any(argument.startswith(("--provider", "--probe-replay")) for argument in arguments):
        raise UsageError("name a provider, as in --provider=reference or --provider=openai:MODEL")
    gc.freeze()
    # LangChain, one of the clients, brings a plugin that takes longer to load than all of this.
    return pytest.main(["-p", "protoprobe", "-p", "no:langsmith_plugin", *_joined(arguments)], [_Freezer()])


def _help() -> str:
    """Only the plugin's options, which pytest would bury among its own."""
    from protoprobe import plugin  # Otherwise it is for pytest to import.

    parser = argparse.ArgumentParser(
        "protoprobe run",
        "%(prog)s --provider=SPEC [options] [PATH …]",
        "Probe providers: with the built-in suite and your probes/, or with the probes under PATH.",
        "Every option of pytest works too, such as -k, -m, -x and --junitxml; see pytest --help. Exit status: "
        "0 verified and acceptable; 1 a failure or regression; 2 not verified; 4 bad usage; 5 nothing selected.",
    )
    as_pytests = SimpleNamespace(getgroup=lambda *_: SimpleNamespace(addoption=parser.add_argument))
    for module in (plugin, *map(import_module, plugin.pytest_plugins)):
        if hasattr(module, "pytest_addoption"):
            module.pytest_addoption(as_pytests)
    return parser.format_help()


class _Freezer:
    """What start-up made lives to the end, and the collector would go through it all several times."""

    def pytest_collection_finish(self) -> None:
        gc.freeze()


def _joined(arguments: list[str]) -> list[str]:
    """pytest picks its root folder before it knows our options, and would take their values for test paths."""
    joined: list[str] = []
    for argument in arguments:
        if joined and joined[-1] in _TAKE_A_PATH and not argument.startswith("-"):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined
