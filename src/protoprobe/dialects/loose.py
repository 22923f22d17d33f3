"""Reading JSON of unknown shape: a value of the wrong type reads as empty, and a rule reports it."""

from protoprobe.core.jsontext import Json, JsonObject, excerpt


def as_object(value: Json) -> JsonObject:
    return value if type(value) is dict else {}


def as_objects(value: Json) -> list[JsonObject]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def as_text(value: Json) -> str:
    return value if type(value) is str else ""


def as_int(value: Json) -> int | None:
    """One of more than 64 bits is no count or index, and Python refuses to print the largest."""
    return value if type(value) is int and value.bit_length() < 64 else None


def as_bool(value: Json) -> bool | None:
    return value if type(value) is bool else None


def as_number(value: Json) -> float | None:
    return value if type(value) in (int, float) else None


def shown(holder: JsonObject, key: str) -> str:
    """A field for a message, telling null from absent."""
    return f"{key}: {excerpt(holder[key])}" if key in holder else f"no {key}"


def error_message(document: JsonObject) -> str | None:
    """The message of an `{"error": …}` document, in any of its usual shapes."""
    error = document.get("error")
    if not error:
        return None
    return as_text(error) or as_text(as_object(error).get("message")) or excerpt(error)


def join_surrogates(text: str) -> str:
    """Rejoin surrogate pairs whose halves came in separate pieces of a stream."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
