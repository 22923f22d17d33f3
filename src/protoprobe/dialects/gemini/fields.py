"""Google's JSON is protocol buffers in disguise, which gives each message several spellings."""

import re
from functools import lru_cache

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.dialects.loose import as_object, as_objects


def fields(value: Json) -> JsonObject:
    """An object's own keys in camelCase, less the nulls, which mean unset. What it holds is left alone."""
    return {camel_case(key): held for key, held in as_object(value).items() if held is not None}


def repeated(value: Json) -> list[JsonObject]:
    """The objects of a repeated field, as they are. One object may stand for a list of one."""
    return [value] if type(value) is dict else as_objects(value)


@lru_cache(maxsize=512)
def camel_case(key: str) -> str:
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), key)
