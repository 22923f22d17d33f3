"""A file of tool definitions: any dialect's list, or an MCP `tools/list` result."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from protoprobe.core.documents import YAML_SUFFIXES, read_document
from protoprobe.core.errors import UsageError
from protoprobe.core.files import read_text
from protoprobe.core.jsontext import Json, JsonObject, excerpt, is_json, loads
from protoprobe.core.metaschema import check_schema
from protoprobe.core.request import Tool
from protoprobe.dialects import DIALECTS
from protoprobe.dialects.loose import as_object, as_text

# MCP's name for the schema, and the name in a bare function definition.
_SCHEMA_KEYS = ("inputSchema", "parameters")
_SOUNDS_LIKE_A_SCHEMA = re.compile("^(?!out|re).*(?:schema|param|arg|propert)", re.IGNORECASE)
# An MCP server that answers over HTTP wraps its result in server-sent events.
_EVENT_FIELD = re.compile(r"data: ?|(?:event|id|retry)?:.*")


@dataclass
class ToolList:
    tools: list[Tool] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # Not functions: a hosted web search, say.


def read_tool_lists(paths: Sequence[Path]) -> ToolList:
    found, places = ToolList(), dict[str, str]()
    for path in paths:
        before = len(found.tools)
        entries = [entry for document in _documents(path) for entry in _entries(document, path)]
        for number, entry in enumerate(entries, 1):
            place = f"{path}: tool {number}"
            tools = _functions(entry, place)
            if not tools:
                found.others.append(as_text(entry.get("name") or entry.get("type") or next(iter(entry))))
            for tool in tools:
                if tool.name in places:
                    raise UsageError(f"{place}: the name {tool.name!r} is taken by {places[tool.name]}")
                places[tool.name] = place
                found.tools.append(_checked(tool, f"{place} ({tool.name})"))
        if len(found.tools) == before:
            raise UsageError(f"{path}: it defines no function tool, so there is nothing to probe")
    return found


def _documents(path: Path) -> list[Json]:
    """The file as one document, or else as one on each line."""
    try:
        return [read_document(path)]
    except UsageError:
        lines = [_without_event_field(line.strip()) for line in read_text(path).split("\n")]
        written = [line for line in lines if line]
        is_by_line = len(written) > 0 and written[0].startswith("{") and is_json(written[0])
        if path.suffix.lower() in YAML_SUFFIXES or not is_by_line:
            raise
    for number, line in enumerate(lines, 1):
        if line and not is_json(line):
            raise UsageError(f"{path}: line {number}: not JSON: {excerpt(line, 60)}")
    return [loads(line) for line in written]


def _without_event_field(line: str) -> str:
    return line[match.end() :] if (match := _EVENT_FIELD.match(line)) else line


def _entries(value: Json, path: Path) -> Iterator[Json]:
    """The definitions in `value`, from under whatever wraps them."""
    if isinstance(value, list):
        for item in value:
            yield from _entries(item, path)
    elif not isinstance(value, dict):
        raise UsageError(f"{path}: expected a list of tools, but found {excerpt(value, 60)}")
    elif "jsonrpc" in value:
        if "error" in value:
            raise UsageError(f"{path}: this is an MCP error, not a result: {excerpt(value['error'])}")
        yield from _entries(as_object(value.get("result")).get("tools", []), path)
    elif lists := dict(_lists_in(value)):
        # Several lists of tools are those of several MCP servers.
        named = [found for name, found in lists.items() if name.endswith("tools")]
        yield from _entries(named or list(lists.values()), path)
    else:
        yield value


def _lists_in(holder: JsonObject) -> Iterator[tuple[str, list[Json]]]:
    if isinstance(holder.get("tools"), list):
        yield "tools", holder["tools"]
    elif not (holder.keys() & {"name", "type"} or _read_by_dialects(holder)):
        for key, member in holder.items():
            if isinstance(member, dict):
                yield from ((f"{key}.{name}", found) for name, found in _lists_in(member))
            elif isinstance(member, list) and member and isinstance(member[0], dict):
                yield key, member


def _read_by_dialects(entry: JsonObject) -> list[Tool]:
    """The fullest reading that any dialect has of `entry` as a member of its tool list."""
    bodies = ({"tools": [entry]}, {"toolConfig": {"tools": [entry]}})
    readings = (dialect.read_request("", body).tools for dialect in DIALECTS.values() for body in bodies)
    named = ([tool for tool in tools if tool.name] for tools in readings)
    return max(named, key=lambda tools: sum(1 + 2 * (t.parameters is not None) + t.strict for t in tools))


def _functions(entry: JsonObject, place: str) -> list[Tool]:
    tools, name = _read_by_dialects(entry), as_text(entry.get("name"))
    if any(tool.parameters is not None for tool in tools):
        return tools
    schema = next((entry[key] for key in _SCHEMA_KEYS if isinstance(entry.get(key), dict)), None)
    if name and (schema is not None or entry.get("type") is None):
        tools = [Tool(name, as_text(entry.get("description")) or None, schema, entry.get("strict") is True)]
    is_a_switch = list(entry.values()) == [{}]  # Gemini turns a hosted tool on so.
    if not (tools or is_a_switch) and as_text(entry.get("type")) in ("", "function"):
        raise UsageError(f"{place}: it has no name, or is no tool definition: {excerpt(entry, 100)}")
    # Probing a tool without the schema that its author meant it to have would verify nothing.
    for holder in [entry, *map(as_object, entry.values())] if tools and schema is None else ():
        for key, value in holder.items():
            if value and _SOUNDS_LIKE_A_SCHEMA.match(key):
                raise UsageError(
                    f"{place} ({tools[0].name}): cannot read `{key}`; give the schema as an object under "
                    "`parameters` (OpenAI), `input_schema` (Anthropic) or `inputSchema` (MCP)"
                )
    return tools


def _checked(tool: Tool, place: str) -> Tool:
    try:
        check_schema(tool.parameters or {})
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None
    return tool
