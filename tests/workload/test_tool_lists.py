"""Files of tools, as people save them."""

import json

import pytest

from protoprobe.core.errors import UsageError
from protoprobe.core.request import Tool
from protoprobe.workload.tool_lists import read_tool_lists

SCHEMA = {"type": "object", "properties": {"tools": {"type": "array", "items": {"type": "string"}}}}
TOOLS = [Tool("a", "Å.", SCHEMA), Tool("b", "B.", {"type": "object"})]


def listed(key):
    return [{"name": tool.name, "description": tool.description, key: tool.parameters} for tool in TOOLS]


CHAT = [{"type": "function", "function": entry} for entry in listed("parameters")]
MCP = {"jsonrpc": "2.0", "id": 1, "result": {"tools": listed("inputSchema")}}
FORMS = {
    "chat": json.dumps(CHAT),
    "request": json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hi"}], "tools": CHAT}),
    "responses": json.dumps(
        [{"type": "function", "strict": False, **entry} for entry in listed("parameters")]
    ),
    "functions": json.dumps({"functions": listed("parameters")}),
    "anthropic": json.dumps(listed("input_schema")),
    "gemini": json.dumps([{"functionDeclarations": listed("parametersJsonSchema")}]),
    "mcp": json.dumps(MCP["result"] | {"nextCursor": None}),
    "json-rpc": json.dumps(MCP),
    "events": f"event: message\r\ndata: {json.dumps(MCP)}\r\n\r\n",
    "session": '{"jsonrpc":"2.0","id":0,"result":{"capabilities":{"tools":{}}}}\n' + json.dumps(MCP),
    "lines": "\n\n".join(map(json.dumps, CHAT)),
    "wrapped": json.dumps({"count": 2, "data": {"items": CHAT}}),
    "servers": json.dumps(
        {name: {"tools": [tool]} for name, tool in zip("xy", listed("inputSchema"), strict=True)}
    ),
    "windows": "\ufeff\r\n" + json.dumps(CHAT, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tools(saved, form):
    assert read_tool_lists([saved("tools.json", FORMS[form])]).tools == TOOLS


def test_hosted_tools_are_named_and_set_aside(saved):
    hosted = [{"type": "web_search_20250305", "name": "web_search"}, {"type": "code_interpreter"}]
    found = read_tool_lists([saved("tools.json", json.dumps([*hosted, *CHAT, {"name": "bare"}]))])
    assert (found.tools, found.others) == ([*TOOLS, Tool("bare")], ["web_search", "code_interpreter"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ('[{"name": "NaN",\n "x": NaN}]', "line 2, column 7: not JSON: NaN"),
        ("[]", "no function tool"),
        ('["a"]', "expected a list of tools"),
        ('[\n{"name": "a"},\n]', "line [23]"),
        ('{"name": "a"}\n{"name": ', "line 2: not JSON"),
        ('[{"name": "a"}, {"description": "B"}]', "tool 2: it has no name"),
        ('[{"name": "a"}, {"name": "a"}]', "tool 2: the name 'a' is taken by .*tool 1"),
        ('[{"name": "a", "args_schema": {"type": "object"}}]', "cannot read `args_schema`"),
        ('[{"type": "function", "function": {"name": "a", "parameters": "{}"}}]', "cannot read `parameters`"),
        (
            '[{"name": "a", "inputSchema": {"type": "dict"}}]',
            r"tool 1 \(a\): not a valid JSON Schema: at #/type",
        ),
        ('{"jsonrpc": "2.0", "error": {"message": "denied"}}', "MCP error.*denied"),
    ],
)
def test_a_fault_is_named_with_its_place(saved, content, message):
    with pytest.raises(UsageError, match=f"tools.json: .*{message}"):
        read_tool_lists([saved("tools.json", content)])
