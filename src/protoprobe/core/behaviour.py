"""How a way for the reference provider to behave is declared: a fault, a legal style or a weak model.

The function's name, with dashes, is the behaviour's name, and its docstring is its description.
A behaviour that steps in at a second stage has a second function, named the same up to a `__suffix`.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Any, TypeVar

from protoprobe.core.rule import first_paragraph

Hook = TypeVar("Hook", bound=Callable[..., Any])


class Stage(Enum):
    """Where a behaviour steps in, and so the signature of its function."""

    SERVER = auto()  # (request, serve) -> Reply: wraps the whole neutral server; may raise Refusal.
    MODEL = auto()  # (request, reply) -> Reply: the model's draft, which the server then constrains.
    OUTPUT = auto()  # (request, reply) -> Reply: after the constraints and before the token limit.
    WIRE = auto()  # (request, draft) -> None: edits a successful response's JSON. Only in dialects/.
    WIRE_ERROR = auto()  # (request, draft) -> None: the same for an error response.
    WIRE_REQUEST = auto()  # (body) -> None: edits the request's JSON, or raises Refusal. Only in dialects/.
    BYTES = auto()  # (request, response) -> None: edits the framed response.


class Kind(StrEnum):
    FAULT = "fault"
    LIMIT = "limit"  # An honest refusal.
    STYLE = "style"  # Odd, but legal.
    MODEL = "model"  # A weak model on a correct server.


class Refusal(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Behaviour:
    name: str
    kind: Kind
    description: str
    stage: Stage
    hook: Callable[..., Any]
    dialects: Collection[str] | None
    # The rule or probe that names the cause: by a finding, or for a limit by being unsupported.
    shown_by: str | None

    def applies_to(self, dialect: str) -> bool:
        return self.dialects is None or dialect in self.dialects


# One name may have a behaviour for each dialect.
BEHAVIOURS: list[Behaviour] = []


def behaviour(
    kind: Kind, stage: Stage, shown_by: str | None = None, dialects: Collection[str] | None = None
) -> Callable[[Hook], Hook]:
    def register(hook: Hook) -> Hook:
        name = hook.__name__.partition("__")[0].replace("_", "-")
        BEHAVIOURS.append(Behaviour(name, kind, first_paragraph(hook), stage, hook, dialects, shown_by))
        return hook

    return register
