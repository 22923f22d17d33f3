"""The OpenAPI subset of `parameters` and `responseSchema`, as JSON Schema."""

from protoprobe.core.jsontext import Json, JsonObject, is_json, loads
from protoprobe.dialects.gemini.fields import fields, repeated
from protoprobe.dialects.loose import as_object, as_text

# Far deeper than Gemini accepts, and well within Python's stack.
_DEEPEST = 64
# These are 64-bit integers, which protocol buffers write as strings.
_COUNTS = ("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties")


def json_schema(openapi: Json, depth: int = 0) -> JsonObject:
    if depth > _DEEPEST:
        return {}
    schema: JsonObject = {}
    for key, value in fields(openapi).items():
        match key:
            case "type" if type(value) is str:
                if value.lower() != "type_unspecified":
                    schema[key] = value.lower()
            case "properties" | "defs" | "$defs":
                parts = {name: json_schema(part, depth + 1) for name, part in as_object(value).items()}
                schema["$defs" if key == "defs" else key] = parts
            case "items" | "additionalProperties" if type(value) is dict:
                schema[key] = json_schema(value, depth + 1)
            case "anyOf":
                if value:
                    schema[key] = [json_schema(branch, depth + 1) for branch in repeated(value)]
            case "ref" | "$ref":
                schema["$ref"] = as_text(value).replace("#/defs/", "#/$defs/", 1)
            case "enum" if value == []:
                pass  # An empty repeated field is an unset one.
            case _:
                schema[key] = _unquoted(value) if key in _COUNTS else value
    # An enum's members are always strings, whatever type they stand for.
    if schema.get("type") in ("integer", "number", "boolean") and type(schema.get("enum")) is list:
        schema["enum"] = [_unquoted(member) for member in schema["enum"]]
    return _or_null(schema) if schema.pop("nullable", None) is True else schema


def _or_null(schema: JsonObject) -> JsonObject:
    # References look for the definitions where they were.
    definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    return definitions | {"anyOf": [schema, {"type": "null"}]}


def _unquoted(value: Json) -> Json:
    return loads(value) if type(value) is str and is_json(value) else value
