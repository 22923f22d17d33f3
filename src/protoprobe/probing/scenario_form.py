"""The form of a scenario file. Stored files outlive releases: never rename a field, and give a new one a default."""

from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from protoprobe.core.jsontext import JsonObject

FORMAT = 1
JSON_MODE = "json"


class Form(Struct, forbid_unknown_fields=True):
    pass


class ExpectedCall(Form):
    name: str
    arguments: JsonObject = {}


class Expectation(Form):
    """What a capable model does. Falling short of it is the model's doing, so it is never a failure.

    Calls may come in any order. An expected object asks only for the keys that it has.
    """

    calls: list[ExpectedCall] | None = None
    output: JsonObject | None = None
    text_contains: list[str] | str = []


class ToolEntry(Form):
    name: str | None = None
    description: str | None = None
    parameters: JsonObject | None = None
    strict: bool = False


class OutputEntry(Form):
    schema: JsonObject | str
    name: str = "answer"
    strict: bool = True


class NamedChoice(Form):
    name: str


class CallEntry(Form):
    name: str
    arguments: JsonObject | str = {}  # Text is sent as it is.
    id: str | None = None


class MessageEntry(Form):
    """One of `system`, `developer`, `user`, `assistant` and `result` holds the text, and so gives the role."""

    system: str | None = None
    developer: str | None = None
    user: str | None = None
    assistant: str | UnsetType | None = UNSET
    calls: list[CallEntry] = []
    reasoning: str = ""
    result: Any = UNSET  # Anything but text is sent as JSON.
    call_id: str | None = None
    is_error: bool = False
    as_parts: bool = False


class ScenarioEntry(Form):
    description: str = ""
    system: str | None = None
    history: list[MessageEntry] = []
    prompts: list[str] | str = []
    tools: list[str | ToolEntry] = []
    strict: bool | None = None
    tool_choice: str | NamedChoice | None = None
    parallel: bool | None = None
    output: str | OutputEntry | None = None
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    temperature: Annotated[float, Meta(ge=0)] | None = None
    thinking: bool | None = None
    stream: bool | None = None
    expect: Expectation = msgspec.field(default_factory=Expectation)


class File(Form):
    format: Annotated[int, Meta(ge=1)] = FORMAT
    description: str = ""
    tools: dict[str, Any] | None = None
    schemas: dict[str, JsonObject] | None = None
    scenarios: dict[str, Any] | None = None
