"""`protoprobe run`: pytest with the plugin on, from any folder."""

import gc

import pytest

from protoprobe.core.errors import UsageError

_TAKE_A_PATH = (
    "--provider",
    *(f"--probe-{name}" for name in ("out", "baseline", "replay", "tools", "requests")),
)


def main(arguments: list[str]) -> int:
    if not any(
        argument.startswith(("--provider", "--help", "-h", "--probe-replay")) for argument in arguments
    ):
        raise UsageError("name a provider, as in --provider=reference or --provider=openai:MODEL")
    gc.freeze()
    # LangChain, one of the clients, brings a plugin that takes longer to load than all of this.
    return pytest.main(["-p", "protoprobe", "-p", "no:langsmith_plugin", *_joined(arguments)], [_Freezer()])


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
