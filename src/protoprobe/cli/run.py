"""`protoprobe run`: pytest with the plugin on, from any folder."""

import pytest

from protoprobe.core.errors import UsageError


def main(arguments: list[str]) -> int:
    if not any(
        argument.startswith(("--provider", "--help", "-h", "--probe-replay")) for argument in arguments
    ):
        raise UsageError("name a provider, as in --provider=reference or --provider=openai:MODEL")
    return pytest.main(["-p", "protoprobe", *arguments])
