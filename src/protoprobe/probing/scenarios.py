"""Scenario files: tools, output schemas and prompts as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import msgspec
import yaml
from msgspec import Meta, Struct

from protoprobe.core.errors import UsageError
from protoprobe.core.files import read_text
from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Message, Output, System, Tool, ToolChoice, User
from protoprobe.core.suggest import did_you_mean
from protoprobe.core.yamltext import load_yaml
from protoprobe.probing.asking import AskOptions


class ExpectedCall(Struct, forbid_unknown_fields=True):
    name: str
    arguments: JsonObject = {}


class Expectation(Struct, forbid_unknown_fields=True):
    """What a capable model does. Falling short of it is the model's doing, so it is never a failure."""

    calls: list[ExpectedCall] | None = None
    output: JsonObject | None = None


@dataclass(frozen=True)
class Scenario:
    """One situation. Its prompts are wordings of the same thing, tried in turn."""

    prompts: list[str]
    options: AskOptions = field(default_factory=AskOptions)
    system: str | None = None
    description: str = ""
    expect: Expectation = field(default_factory=Expectation)

    @property
    def conversations(self) -> list[list[Message]]:
        opening: list[Message] = [System(self.system)] if self.system else []
        return [[*opening, User(prompt)] for prompt in self.prompts]

    @property
    def tools(self) -> list[Tool]:
        return list(self.options.get("tools", ()))


@dataclass(frozen=True)
class Fixtures:
    tools: dict[str, Tool] = field(default_factory=dict)
    schemas: dict[str, JsonObject] = field(default_factory=dict)
    scenarios: dict[str, Scenario] = field(default_factory=dict)


class _ToolEntry(Struct, forbid_unknown_fields=True):
    name: str | None = None
    description: str | None = None
    parameters: JsonObject | None = None
    strict: bool = False


class _ScenarioEntry(Struct, forbid_unknown_fields=True):
    prompts: Annotated[list[str], Meta(min_length=1)]
    description: str = ""
    system: str | None = None
    tools: list[str] = []
    tool_choice: str | None = None
    parallel: bool | None = None
    output: str | None = None
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    expect: Expectation = msgspec.field(default_factory=Expectation)


class _File(Struct, forbid_unknown_fields=True):
    format: Annotated[int, Meta(ge=1, le=1)] = 1
    tools: dict[str, Any] = {}
    schemas: dict[str, JsonObject] = {}
    scenarios: dict[str, Any] = {}


JSON_MODE = "json"


@cache
def built_in() -> Fixtures:
    """Everything in `fixtures/`. Each file may use the tools and schemas in `common.yaml`."""
    folder = Path(str(files("protoprobe.fixtures")))
    common = load_fixtures(folder / "common.yaml", Fixtures())
    everything = Fixtures()
    for path in sorted(folder.glob("*.yaml")):
        loaded = common if path.name == "common.yaml" else load_fixtures(path, common)
        everything.tools.update(loaded.tools)
        everything.schemas.update(loaded.schemas)
        everything.scenarios.update(loaded.scenarios)
    return everything


def load_fixtures(path: Path, inherited: Fixtures) -> Fixtures:
    """What `path` defines. Its scenarios may also name the `inherited` tools and schemas."""
    text, place = read_text(path), ""
    try:
        document = msgspec.convert(load_yaml(text), _File)
        loaded = Fixtures(schemas=document.schemas)
        for key, entry in document.tools.items():
            place = f"tool {key}: "
            tool = msgspec.convert(entry, _ToolEntry)
            loaded.tools[key] = Tool(tool.name or key, tool.description, tool.parameters, tool.strict)
        tools, schemas = inherited.tools | loaded.tools, inherited.schemas | loaded.schemas
        for key, entry in document.scenarios.items():
            place = f"scenario {key}: "
            loaded.scenarios[key] = _scenario(msgspec.convert(entry, _ScenarioEntry), tools, schemas)
    except (yaml.YAMLError, msgspec.ValidationError, UsageError) as error:
        raise UsageError(f"{path}: {place}{error}") from None
    return loaded


def _scenario(entry: _ScenarioEntry, tools: dict[str, Tool], schemas: dict[str, JsonObject]) -> Scenario:
    options = AskOptions()
    offered = {name: _look_up("tool", name, tools) for name in entry.tools}
    if offered:
        options["tools"] = list(offered.values())
    if entry.tool_choice:
        choices: dict[str, ToolChoice] = {**offered, "auto": "auto", "none": "none", "required": "required"}
        options["tool_choice"] = _look_up("tool_choice", entry.tool_choice, choices)
    if entry.parallel is not None:
        options["parallel"] = entry.parallel
    if entry.output:
        outputs = {JSON_MODE: Output()} | {name: Output(schema, name) for name, schema in schemas.items()}
        options["output"] = _look_up("output", entry.output, outputs)
    if entry.max_tokens:
        options["max_tokens"] = entry.max_tokens
    return Scenario(entry.prompts, options, entry.system, entry.description, entry.expect)


def _look_up(kind: str, name: str, known: Mapping[str, Any]) -> Any:
    if name not in known:
        raise UsageError(f"unknown {kind} {name!r}. {did_you_mean(name, known)}")
    return known[name]
