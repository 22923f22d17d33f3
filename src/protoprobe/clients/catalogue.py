"""The client libraries that can be fed."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata

from protoprobe.core.errors import UsageError
from protoprobe.core.reply import Finish
from protoprobe.core.suggest import did_you_mean
from protoprobe.dialects.anthropic import reply as messages
from protoprobe.dialects.openai_chat import reply as chat
from protoprobe.dialects.openai_responses import reply as responses

INSTALL = "pip install 'protoprobe[clients]'"


@dataclass(frozen=True)
class Client:
    name: str
    dialect: str
    adapter: str  # A module with `read(case)` and `signals(error)`.
    packages: tuple[str, ...]  # Those whose code reads the response.
    finishes: Mapping[str, Finish | None]  # What its words for an ending mean.

    @property
    def missing(self) -> list[str]:
        return [package for package in self.packages if not any(metadata.distributions(name=package))]

    @property
    def version(self) -> str:
        return ", ".join(f"{package} {metadata.version(package)}" for package in self.packages)


_ADAPTERS = "protoprobe.clients.adapters"
_PYDANTIC_AI_FINISHES = {
    "stop": Finish.STOP,
    "tool_call": Finish.CALLS,
    "length": Finish.LENGTH,
    "content_filter": Finish.FILTERED,
    "error": Finish.FAILED,
}

CLIENTS = (
    Client("openai-chat", chat.NAME, f"{_ADAPTERS}.openai_chat", ("openai",), chat.FINISHES),
    Client(
        "langchain",
        chat.NAME,
        f"{_ADAPTERS}.langchain_chat",
        ("langchain-openai", "langchain-core", "openai"),
        chat.FINISHES,
    ),
    Client(
        "pydantic-ai",
        chat.NAME,
        f"{_ADAPTERS}.pydantic_ai_chat",
        ("pydantic-ai-slim", "openai"),
        _PYDANTIC_AI_FINISHES,
    ),
    Client(
        "openai-responses", responses.NAME, f"{_ADAPTERS}.openai_responses", ("openai",), responses.STATUSES
    ),
    Client("anthropic", messages.NAME, f"{_ADAPTERS}.anthropic_messages", ("anthropic",), messages.FINISHES),
)


def choose(names: list[str] | None = None) -> list[Client]:
    """The named clients, which must be installed; or all of them, of which one must be."""
    known = [client.name for client in CLIENTS]
    for name in names or ():
        if name not in known:
            raise UsageError(f"unknown client {name!r}. {did_you_mean(name, known)}")
    chosen = [client for client in CLIENTS if not names or client.name in names]
    absent = [client for client in chosen if client.missing]
    if absent and (names or len(absent) == len(chosen)):
        packages = dict.fromkeys(package for client in absent for package in client.missing)
        raise UsageError(f"not installed: {', '.join(packages)}; run {INSTALL}")
    return chosen
