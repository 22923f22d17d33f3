"""A refused tool fails with its cause, and a weak model does not."""

import json
from dataclasses import replace

import pytest
from support.serving import error, failing_when

from protoprobe.core.metaschema import subschemas
from protoprobe.core.request import Tool
from protoprobe.reference.service import respond
from protoprobe.workload.bisection import cause_in_list, causes_of_refusal
from protoprobe.workload.tool_checks import accept_alone, accept_together, call

SCHEMA = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "required": ["format", "when"],
    "additionalProperties": False,
    "properties": {
        "format": {"type": "string", "description": "A property named like a keyword."},
        "when": {"type": "string", "format": "date"},
        "home": {"$ref": "#/$defs/place"},
        "rows": {"type": "array", "items": {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]}},
        "a b": {"type": "array"},
        "free": {"description": "Anything."},
    },
    "$defs": {"place": {"type": "object", "properties": {"zip": {"type": "string", "pattern": "^[0-9]+$"}}}},
}
TOOL = Tool("book", "Book a room.", SCHEMA)


def any_node(is_bad):
    """A server that also refuses what bisection itself might break."""

    def is_refused(tools):
        for tool in tools:
            for _, node in subschemas(tool.parameters):
                dangles = "$ref" in node and "$defs" not in tool.parameters
                if is_bad(node) or dangles or set(node.get("required", ())) - set(node.get("properties", ())):
                    return True
        return False

    return is_refused


@pytest.mark.parametrize(
    ("is_bad", "causes"),
    [
        (lambda node: "format" in node, ["the keyword `format` at #/properties/when "]),
        (lambda node: "minimum" in node, ["the keyword `minimum` at #/properties/rows/items/anyOf/0 "]),
        (lambda node: "anyOf" in node, ["the keyword `anyOf` at #/properties/rows/items "]),
        (lambda node: "$ref" in node, ["the keyword `$ref` at #/properties/home "]),
        (lambda node: "$defs" in node, ["the keyword `$defs` at # "]),
        (lambda node: "pattern" in node, ["the keyword `pattern` at #/$defs/place/properties/zip "]),
        (lambda node: node.get("type") == "null", ["the keyword `type` at #/properties/rows/items/anyOf/1 "]),
        (lambda node: "a b" in node.get("properties", ()), ['the property "a b" at']),
        (
            lambda node: node.get("type") == "array" and "items" not in node,
            ["the lack of `items` at #/properties/a b"],
        ),
        (
            lambda node: not node.keys() & {"type", "$ref", "anyOf"},
            ["the lack of `type` at #/properties/free"],
        ),
        (lambda node: len(node.get("properties", ())) > 3, ["the size of its schema"]),
        (
            lambda node: node.keys() & {"$schema", "additionalProperties", "format"},
            [
                "the keyword `format`",
                "the keyword `$schema` at # ",
                "the keyword `additionalProperties` at # ",
            ],
        ),
    ],
)
def test_the_keyword_and_its_path_are_found(is_bad, causes):
    found = [cause.description for cause in causes_of_refusal(TOOL, any_node(is_bad))]
    assert len(found) == len(causes), found
    assert all(map(str.startswith, found, causes)), found


def breaks_strict_mode(tools):
    nodes = [node for _, node in subschemas(tools[0].parameters) if node.get("type") == "object"]
    return tools[0].strict and any(
        node.get("additionalProperties") is not False or node.get("required") != list(node["properties"])
        for node in nodes
    )


WORDS = {"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "string"}}}


@pytest.mark.parametrize(
    ("tool", "is_refused", "keywords"),
    [
        (replace(TOOL, name="a.b"), lambda tools: "." in tools[0].name, ["name"]),
        (replace(TOOL, description="x" * 99), lambda tools: len(tools[0].description) > 50, ["description"]),
        (TOOL.strictly(), lambda tools: tools[0].strict, ["strict"]),
        (TOOL, lambda tools: True, ["tools"]),
        (Tool("bare"), lambda tools: tools[0].parameters is None, ["parameters"]),
        (
            Tool("t", "T.", {"type": "object"}),
            lambda tools: not tools[0].parameters.get("properties"),
            ["properties"],
        ),
        (
            Tool("t", "T.", WORDS | {"required": ["a", "b"]}, True),
            breaks_strict_mode,
            ["additionalProperties"],
        ),
        (
            Tool("t", "T.", WORDS | {"required": ["a"], "additionalProperties": False}, True),
            breaks_strict_mode,
            ["required"],
        ),
    ],
)
def test_other_causes(tool, is_refused, keywords):
    assert [cause.keyword for cause in causes_of_refusal(tool, is_refused)] == keywords


def test_a_large_schema_takes_few_requests():
    properties = {f"p{n}": {"type": "string", "description": "P."} for n in range(300)}
    properties["p217"]["format"] = "uri"
    asked = []

    def is_refused(tools):
        asked.append(tools)
        return "uri" in json.dumps(tools[0].parameters)

    (cause,) = causes_of_refusal(Tool("t", "T.", {"type": "object", "properties": properties}), is_refused)
    assert "#/properties/p217 " in cause.description
    assert len(asked) < 20


MANY = [Tool(f"t{number}", "A tool.", WORDS) for number in range(9)]


@pytest.mark.parametrize(
    ("is_refused", "cause"),
    [
        (lambda tools: len(tools) > 5, "5 tools are accepted and 6 are not"),
        (lambda tools: MANY[8] in tools, "t8, which is refused alone"),
        (lambda tools: MANY[1] in tools and MANY[4] in tools, "t4 on top of the 4 before it"),
    ],
)
def test_the_cause_in_a_list(is_refused, cause):
    assert cause in cause_in_list(MANY, is_refused).description


@pytest.mark.parametrize("status", [400, 500])
def test_a_refusal_or_a_crash_fails_with_its_cause(verify, status):
    server = failing_when(lambda body: '"pattern"' in json.dumps(body), status, "bad grammar")
    result = verify(lambda provider: accept_alone(provider, TOOL), server)
    assert (result.verdict, result.measures["keyword"]) == ("fail", "pattern")
    assert all(word in result.findings[-1].message for word in ("book", "`pattern`", "bad grammar"))
    assert verify(lambda provider: call(provider, TOOL), server).verdict == "fail"


def test_a_rate_limit_is_no_refusal(verify):
    server = failing_when(lambda body: "tools" in body, 429)
    assert verify(lambda provider: accept_alone(provider, TOOL), server, retries=0).verdict == "unreachable"


def test_a_tool_that_the_dialect_cannot_express_fails(verify):
    result = verify(lambda provider: accept_alone(provider, TOOL.strictly()), dialect="ollama")
    assert (result.verdict, result.measures["keyword"]) == ("fail", "strict")


def editing(edit):
    def responder(url, body):
        document = json.loads(body)
        return error(400, "no") if edit(document) == "refuse" else respond(url, json.dumps(document).encode())

    return responder


def test_a_model_that_never_calls_is_not_blamed_on_the_server(verify):
    shy = editing(lambda body: "refuse" if "tool_choice" in body else body.update(tool_choice="none"))
    assert verify(lambda provider: call(provider, TOOL), shy).verdict == "inconclusive"
    assert verify(lambda provider: call(provider, TOOL)).verdict == "pass"


def test_a_server_that_drops_tools_is_caught(verify):
    blind = editing(lambda body: body.pop("tools", None))
    assert verify(lambda provider: call(provider, TOOL), blind).verdict == "fail"
    forgetful = editing(lambda body: body.update(tools=body.get("tools", [])[:5]))
    assert verify(lambda provider: accept_together(provider, MANY), forgetful).verdict == "fail"
    assert verify(lambda provider: accept_together(provider, MANY)).verdict == "pass"


def test_arguments_that_cannot_be_validated_are_no_pass(verify):
    schema = {"type": "object", "properties": {"a": {"$ref": "other.json#/a"}}, "required": ["a"]}
    lax = editing(lambda body: body.update(json.loads(json.dumps(body).replace("$ref", "title"))))
    result = verify(lambda provider: call(provider, Tool("book", "Book.", schema)), lax)
    assert (result.verdict, "cannot be applied" in result.reason) == ("inconclusive", True)
