"""A user's JSON or YAML file, whole, as plain JSON data."""

import json
import re
from functools import partial
from pathlib import Path
from typing import NoReturn

from protoprobe.core.errors import UsageError
from protoprobe.core.files import read_text
from protoprobe.core.jsontext import Json, JsonObject, dumps, excerpt, loads
from protoprobe.core.yamltext import load_yaml

YAML_SUFFIXES = (".yaml", ".yml")


def read_document(path: Path) -> Json:
    text = read_text(path)
    if not text.strip():
        raise UsageError(f"{path}: the file is empty")
    try:
        if path.suffix.lower() in YAML_SUFFIXES:
            document = load_yaml(text)
        else:
            document = json.loads(
                text, object_pairs_hook=_without_repeats, parse_constant=partial(_refuse, text)
            )
        return loads(dumps(document))  # Refuses bytes, and gives each alias a copy of its own.
    except json.JSONDecodeError as error:
        place, found = f"line {error.lineno}, column {error.colno}", excerpt(text[error.pos : error.pos + 20])
        raise UsageError(f"{path}: {place}: not JSON: {error.msg.removesuffix(' at')}, at {found}") from None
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


def _refuse(text: str, constant: str) -> NoReturn:
    """Python's parser takes NaN and Infinity, and does not say where they are."""
    tokens = re.finditer(r'"(?:[^"\\]|\\.)*+"|NaN|-?Infinity', text)
    position = next(token.start() for token in tokens if token[0] == constant)
    raise json.JSONDecodeError(f"{constant} is not a number", text, position)
