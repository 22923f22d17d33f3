"""Scenario files: tools, output schemas and prompts as data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from protoprobe.core.documents import read_document
from protoprobe.core.errors import UsageError
from protoprobe.core.jsontext import JsonObject
from protoprobe.core.metaschema import check_schema
from protoprobe.core.request import Message, Output, Result, System, Tool, ToolChoice, User
from protoprobe.core.suggest import did_you_mean
from protoprobe.probing import scenario_form as form
from protoprobe.probing.asking import AskOptions
from protoprobe.probing.scenario_form import JSON_MODE as JSON_MODE
from protoprobe.probing.scenario_form import Expectation as Expectation
from protoprobe.probing.scenario_form import ExpectedCall as ExpectedCall
from protoprobe.probing.scenario_history import read_history


@dataclass(frozen=True)
class Scenario:
    """One situation. Its prompts are wordings of the same thing, tried in turn after the history."""

    prompts: list[str]
    options: AskOptions = field(default_factory=AskOptions)
    system: str | None = None
    description: str = ""
    expect: Expectation = field(default_factory=Expectation)
    history: Sequence[Message] = ()
    stream: bool | None = None  # When set, the scenario has only that variant.

    @property
    def conversations(self) -> list[list[Message]]:
        opening: list[Message] = [System(self.system)] if self.system else []
        opening += self.history
        return [[*opening, User(prompt)] for prompt in self.prompts] or [opening]

    @property
    def tools(self) -> list[Tool]:
        return list(self.options.get("tools", ()))


@dataclass(frozen=True)
class Fixtures:
    tools: dict[str, Tool] = field(default_factory=dict)
    schemas: dict[str, JsonObject] = field(default_factory=dict)
    scenarios: dict[str, Scenario] = field(default_factory=dict)

    def __or__(self, other: "Fixtures") -> "Fixtures":
        return Fixtures(
            self.tools | other.tools, self.schemas | other.schemas, self.scenarios | other.scenarios
        )


@cache
def built_in() -> Fixtures:
    """Everything in `fixtures/`. Each file may use the tools and schemas in `common.yaml`."""
    everything = common()
    for path in sorted(_folder().glob("*.yaml")):
        everything |= _Loader(common(), _trust).load(path)
    return everything


@cache
def common() -> Fixtures:
    return _Loader(Fixtures(), _trust).load(_folder() / "common.yaml")


def load_fixtures(path: Path, inherited: Fixtures) -> Fixtures:
    """What `path` defines. Its scenarios may also name the `inherited` tools and schemas."""
    return _Loader(inherited, check_schema).load(path)


def _folder() -> Path:
    return Path(str(files("protoprobe.fixtures")))


def _trust(_: JsonObject) -> None:
    """The tests check the built-in schemas, so that no run has to."""


class _Loader:
    def __init__(self, inherited: Fixtures, check: Callable[[JsonObject], None]) -> None:
        self._known = inherited
        self._check = check

    def load(self, path: Path) -> Fixtures:
        document = read_document(path)
        with _at(str(path)):
            version = document.get("format") if isinstance(document, dict) else None
            if isinstance(version, int) and version > form.FORMAT:
                raise UsageError(f"format {version} is newer than this protoprobe reads; upgrade it")
            file = msgspec.convert({} if document is None else document, form.File)
            loaded = Fixtures(schemas=file.schemas or {})
            for key, schema in loaded.schemas.items():
                with _at(f"schema {key}"):
                    self._check(schema)
            for key, entry in (file.tools or {}).items():
                with _at(f"tool {key}"):
                    loaded.tools[key] = self._tool(msgspec.convert(entry or {}, form.ToolEntry), key)
            self._known |= loaded
            for key, entry in (file.scenarios or {}).items():
                with _at(f"scenario {key}"):
                    loaded.scenarios[key] = self._scenario(msgspec.convert(entry, form.ScenarioEntry))
        return loaded

    def _tool(self, entry: form.ToolEntry, key: str | None = None) -> Tool:
        if not (name := entry.name or key):
            raise UsageError("a tool that is written inside a scenario needs a `name`")
        with _at("parameters" if key else f"tool {name}: parameters"):
            self._check(entry.parameters or {})
        return Tool(name, entry.description, entry.parameters, entry.strict)

    def _scenario(self, entry: form.ScenarioEntry) -> Scenario:
        offered = self._offered(entry)
        options: dict[str, Any] = {
            "tools": list(offered.values()) or None,
            "tool_choice": _choice(entry.tool_choice, offered) if entry.tool_choice else None,
            "parallel": entry.parallel,
            "output": self._output(entry.output, entry.strict) if entry.output else None,
            "max_tokens": entry.max_tokens,
            "temperature": entry.temperature,
            "thinking": entry.thinking,
        }
        given: Any = {name: value for name, value in options.items() if value is not None}
        prompts = [entry.prompts] if isinstance(entry.prompts, str) else entry.prompts
        history = read_history(entry.history)
        if not (prompts or (history and isinstance(history[-1], User | Result))):
            raise UsageError("give `prompts`, or a `history` that ends with a user's message or a result")
        if not offered and (entry.tool_choice or entry.parallel is not None):
            raise UsageError("`tool_choice` and `parallel` need `tools`")
        for call in entry.expect.calls or ():
            _look_up("expected call", call.name, {tool.name: tool for tool in offered.values()})
        return Scenario(prompts, given, entry.system, entry.description, entry.expect, history, entry.stream)

    def _offered(self, entry: form.ScenarioEntry) -> dict[str, Tool]:
        offered: dict[str, Tool] = {}
        for item in entry.tools:
            tool = _look_up("tool", item, self._known.tools) if isinstance(item, str) else self._tool(item)
            key = item if isinstance(item, str) else tool.name
            if key in offered or any(other.name == tool.name for other in offered.values()):
                raise UsageError(f"two of its tools are named {tool.name}")
            offered[key] = tool if entry.strict is None else replace(tool, strict=entry.strict)
        return offered

    def _output(self, entry: str | form.OutputEntry, strict: bool | None) -> Output:
        if isinstance(entry, str):
            named = {name: Output(schema, name) for name, schema in self._known.schemas.items()}
            output: Output = _look_up("output", entry, {JSON_MODE: Output()} | named)
        elif isinstance(entry.schema, str):
            output = Output(_look_up("schema", entry.schema, self._known.schemas), entry.name, entry.strict)
        else:
            with _at("output"):
                self._check(entry.schema)
            output = Output(entry.schema, entry.name, entry.strict)
        return output if strict is None else replace(output, strict=strict)


def _choice(entry: str | form.NamedChoice, offered: dict[str, Tool]) -> ToolChoice:
    choices: dict[str, ToolChoice] = {**{tool.name: tool for tool in offered.values()}, **offered}
    if isinstance(entry, str):
        choices |= {"auto": "auto", "none": "none", "required": "required"}
    choice: ToolChoice = _look_up("tool_choice", entry if isinstance(entry, str) else entry.name, choices)
    return choice


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (msgspec.ValidationError, UsageError) as error:
        raise UsageError(f"{place}: {str(error).replace('`$.', '`')}") from None


def _look_up(kind: str, name: str, known: Mapping[str, Any]) -> Any:
    if name not in known:
        raise UsageError(
            f"unknown {kind} {name!r}. {did_you_mean(name, known) if known else 'There is none.'}"
        )
    return known[name]
