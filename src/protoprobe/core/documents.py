"""A user's JSON or YAML file, whole, as plain JSON data."""

import json
from pathlib import Path

from protoprobe.core.errors import UsageError
from protoprobe.core.files import read_text
from protoprobe.core.jsontext import Json, JsonObject, dumps, loads
from protoprobe.core.yamltext import load_yaml

YAML_SUFFIXES = (".yaml", ".yml")


def read_document(path: Path) -> Json:
    text = read_text(path)
    try:
        if path.suffix.lower() in YAML_SUFFIXES:
            document = load_yaml(text)
        else:
            document = json.loads(text, object_pairs_hook=_without_repeats)
        return loads(dumps(document))  # Refuses NaN and bytes, and gives each alias a copy of its own.
    except json.JSONDecodeError as error:
        raise UsageError(
            f"{path}: line {error.lineno}, column {error.colno}: not JSON: {error.msg}"
        ) from None
    except RecursionError:
        raise UsageError(f"{path}: nested too deeply") from None
    except (ValueError, TypeError) as error:
        raise UsageError(f"{path}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    members: JsonObject = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r} appears twice in one object")
        members[key] = value
    return members
