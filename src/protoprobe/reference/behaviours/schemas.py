"""Tool schemas and output formats."""

import json
import re
from dataclasses import replace

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.jsontext import JsonObject, dumps, loads
from protoprobe.core.reply import Reply
from protoprobe.core.request import Output, Request
from protoprobe.reference.behaviours.kit import (
    OPENAI,
    WITH_CHOICE,
    WITH_JSON_MODE,
    fault,
    limit,
    output_fault,
    refuse_if,
    schema_parts,
    with_schemas,
    with_values,
)
from protoprobe.reference.service import Serve


@fault("json_output_is_json")
def response_format_ignored(request: Request, serve: Serve) -> Reply:
    """The output format is ignored."""
    return serve(replace(request, output=None))


@fault("strict_output_fits_the_schema")
def output_schema_treated_as_json_mode(request: Request, serve: Serve) -> Reply:
    """An output schema only turns JSON mode on."""
    return serve(replace(request, output=request.output and Output()))


@behaviour(Kind.STYLE, Stage.SERVER, "output_fits_the_schema", OPENAI)
def loose_output_schema_ignored(request: Request, serve: Serve) -> Reply:
    """An output schema that is not strict only turns JSON mode on."""
    return serve(
        replace(request, output=Output()) if request.output and not request.output.strict else request
    )


@output_fault("json_output_is_json")
def response_format_fenced(request: Request, reply: Reply) -> Reply:
    """JSON output comes in a code fence."""
    return replace(reply, text=f"```json\n{reply.text}\n```") if request.output and reply.text else reply


@output_fault("json_output_does_not_run_away")
def structured_whitespace_runaway(request: Request, reply: Reply) -> Reply:
    """JSON output trails off into whitespace."""
    return (
        replace(reply, text=reply.text[:-1] + " " * 4 * (request.max_tokens or 99))
        if request.output
        else reply
    )


@output_fault("structured.keys_keep_the_schemas_order")
def structured_key_order_changed(request: Request, reply: Reply) -> Reply:
    """Keys come in alphabetical order."""
    return (
        replace(reply, text=json.dumps(loads(reply.text), sort_keys=True))
        if request.output and reply.text
        else reply
    )


@fault("schemas.keyword")
def structured_constraint_unenforced(request: Request, serve: Serve) -> Reply:
    """`uniqueItems` and `multipleOf` are not enforced in output."""
    if request.output and request.output.schema:
        schema = loads(re.sub('"(uniqueItems|multipleOf)"', '"x-ignored"', dumps(request.output.schema)))
        request = replace(request, output=replace(request.output, schema=schema))
    return serve(request)


@fault("schemas.hard_pattern_never_fails_open")
def structured_grammar_fails_open(request: Request, serve: Serve) -> Reply:
    """A pattern with a shorthand turns the output format off."""
    is_hard = any("\\d" in str(part.get("pattern")) for part in schema_parts(request))
    return serve(replace(request, output=None) if is_hard else request)


@fault("schemas.keyword")
def schema_keyword_dropped(request: Request, serve: Serve) -> Reply:
    """`pattern` is removed from a tool's schema."""
    return serve(with_schemas(request, lambda part: {key: v for key, v in part.items() if key != "pattern"}))


@fault("schemas.nested_detail_reaches_the_model")
def schema_nested_detail_dropped(request: Request, serve: Serve) -> Reply:
    """The schemas of array items lose all but their type."""

    def flattened(part: JsonObject) -> JsonObject:
        return part | {"items": {"type": "object"}} if "properties" in part.get("items", {}) else part

    return serve(with_schemas(request, flattened))


@fault("schemas.property_named_like_a_keyword")
def schema_keyword_named_property_dropped(request: Request, serve: Serve) -> Reply:
    """A property called `type` is taken for the keyword and lost."""
    return serve(
        with_schemas(
            request, lambda part: {k: v for k, v in part.items() if k != "type" or type(v) is not dict}
        )
    )


@output_fault("schemas.open_object_takes_any_keys")
def schema_open_object_forced_empty(request: Request, reply: Reply) -> Reply:
    """An object with no listed properties is always empty."""
    return with_values(reply, dict, lambda _: {}) if {"type": "object"} in schema_parts(request) else reply


@fault("schemas.keyword_takes_any_valid_value")
def schema_large_bound_breaks_grammar(request: Request, serve: Serve) -> Reply:
    """A large `maxLength` is refused."""
    refuse_if(
        any(part.get("maxLength", 0) > 2000 for part in schema_parts(request)), "failed to parse the grammar"
    )
    return serve(request)


@fault("schemas.keyword_takes_any_valid_value")
def schema_pattern_breaks_grammar(request: Request, serve: Serve) -> Reply:
    """An unanchored pattern is refused."""
    refuse_if(
        any(not str(part.get("pattern", "^")).startswith("^") for part in schema_parts(request)),
        "failed to parse the grammar",
    )
    return serve(request)


@fault("schemas.keyword_takes_any_valid_value")
def schema_non_string_enum_rejected(request: Request, serve: Serve) -> Reply:
    """An enum of integers is refused."""
    refuse_if(
        any(int in map(type, part.get("enum", [])) for part in schema_parts(request)),
        "cannot decode a number as a string",
    )
    return serve(request)


@limit("schemas.shape_is_accepted")
def schema_combinator_siblings_rejected(request: Request, serve: Serve) -> Reply:
    """Siblings of `anyOf` and `$ref` are refused."""
    refuse_if(
        any(part.keys() & {"anyOf", "$ref"} and len(part) > 1 for part in schema_parts(request)),
        "the schema is outside our dialect",
    )
    return serve(request)


@limit("schemas.shape_is_accepted")
def schema_root_combinator_rejected(request: Request, serve: Serve) -> Reply:
    """`anyOf` at the root of a tool is refused."""
    refuse_if(
        any("anyOf" in (tool.parameters or {}) for tool in request.tools), "anyOf is not allowed at the root"
    )
    return serve(request)


@limit("schemas.shape_is_accepted")
def schema_keywords_rejected(request: Request, serve: Serve) -> Reply:
    """`$schema`, `const` and `multipleOf` are refused."""
    refuse_if(
        any(part.keys() & {"$schema", "const", "multipleOf"} for part in schema_parts(request)),
        "unknown field",
    )
    return serve(request)


@limit("schemas.shape_is_accepted")
def schema_type_list_rejected(request: Request, serve: Serve) -> Reply:
    """A list of types is refused."""
    refuse_if(
        any(isinstance(part.get("type"), list) for part in schema_parts(request)), "type must be a string"
    )
    return serve(request)


@limit("schemas.shape_is_accepted")
def schema_array_without_items_rejected(request: Request, serve: Serve) -> Reply:
    """An array with no `items` is refused."""
    refuse_if(
        any(part.get("type") == "array" and "items" not in part for part in schema_parts(request)),
        "items is missing",
    )
    return serve(request)


@limit("schemas.keyword", WITH_CHOICE)
def schema_bounds_rejected(request: Request, serve: Serve) -> Reply:
    """Bounds on length and size are refused."""
    refuse_if(
        any(
            part.keys() & {"minItems", "maxItems", "minLength", "maxLength"} for part in schema_parts(request)
        ),
        "bounds are not supported",
    )
    return serve(request)


@limit("arguments.tool_with_no_arguments")
def schema_no_parameter_tool_rejected(request: Request, serve: Serve) -> Reply:
    """A tool with no properties is refused."""
    refuse_if(
        any(not (tool.parameters or {}).get("properties") for tool in request.tools), "properties is empty"
    )
    return serve(request)


@limit("structured.schema_overrides_the_prompt")
def json_schema_mode_rejected(request: Request, serve: Serve) -> Reply:
    """Output schemas are refused."""
    refuse_if(request.output and request.output.schema, "this output format is unavailable")
    return serve(request)


@limit("structured.json_mode_overrides_the_prompt", WITH_JSON_MODE)
def json_object_mode_rejected(request: Request, serve: Serve) -> Reply:
    """JSON mode is refused."""
    refuse_if(request.output and not request.output.schema, "only an output schema is allowed")
    return serve(request)
