"""A request in neutral terms. Dialects turn it into wire bodies and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from protoprobe.core.jsontext import Json, JsonObject, dumps, loads


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str | None = None
    parameters: JsonObject | None = None
    strict: bool = False
    eager: bool = False  # Stream the arguments unchecked, as they are written, where that needs asking.

    def strictly(self) -> Self:
        return replace(self, strict=True)


@dataclass(frozen=True, slots=True)
class Output:
    """A demand for JSON. Without a schema it is plain JSON mode."""

    schema: JsonObject | None = None
    name: str = "answer"
    strict: bool = True


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call. `raw` is the argument text as sent; `arguments` is None unless that is a JSON object."""

    id: str | None
    name: str
    arguments: JsonObject | None
    raw: str

    @classmethod
    def from_text(cls, id: str | None, name: str, raw: str) -> Self:
        try:
            value = loads(raw)
        except ValueError:
            value = None
        return cls(id, name, value if isinstance(value, dict) else None, raw)

    @classmethod
    def from_value(cls, id: str | None, name: str, value: Json) -> Self:
        return cls(id, name, value if isinstance(value, dict) else None, dumps(value))


@dataclass(frozen=True, slots=True)
class Echo:
    """An assistant turn as its dialect wrote it, opaque reasoning state included."""

    dialect: str
    wire: Json


@dataclass(frozen=True, slots=True)
class System:
    text: str
    developer: bool = False


@dataclass(frozen=True, slots=True)
class User:
    text: str


@dataclass(frozen=True, slots=True)
class Assistant:
    """An earlier assistant turn. The dialect that made its `echo` sends that back verbatim."""

    text: str | None = None
    calls: Sequence[Call] = ()
    reasoning: str = ""
    signature: str = ""
    echo: Echo | None = None
    omit_text: bool = False


@dataclass(frozen=True, slots=True)
class Result:
    """What a tool returned. `as_parts` sends the text as a list of parts, not a string."""

    call_id: str | None
    name: str
    text: str
    is_error: bool = False
    as_parts: bool = False

    @classmethod
    def of(cls, call: Call, text: str, *, is_error: bool = False, as_parts: bool = False) -> Self:
        return cls(call.id, call.name, text, is_error, as_parts)


@dataclass(frozen=True, slots=True)
class Stray:
    """A message whose role the dialect does not define."""

    role: str
    text: str


Message = System | User | Assistant | Result | Stray
ToolChoice = Literal["auto", "none", "required"] | Tool


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """A field left at None is not sent."""

    messages: Sequence[Message]
    model: str = ""
    tools: Sequence[Tool] = ()
    tool_choice: ToolChoice | None = None
    parallel: bool | None = None
    output: Output | None = None
    max_tokens: int | None = None
    # Send the limit under the dialect's standard name, whatever the provider's settings say.
    standard_limit_field: bool = False
    temperature: float | None = None
    thinking: bool | None = None
    cache: bool = False  # Have the prompt cached, where that needs asking.
    stream: bool = False
    stream_usage: bool = False
    # Only recorded traffic has these: tools that are not plain functions, or are declared elsewhere.
    other_tools: bool = False
    # And these: with stop sequences, a plain stop may be a cut that the client asked for.
    stop_sequences: bool = False

    @property
    def forces_call(self) -> bool:
        return self.tool_choice == "required" or isinstance(self.tool_choice, Tool)

    def tool(self, name: str) -> Tool | None:
        for tool in self.tools:
            if tool.name == name:
                return tool
        return None
