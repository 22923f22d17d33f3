"""Two habits of the simulated model: it answers in JSON when shown a schema, and it notices numbers."""

import json
import re
from contextlib import suppress

from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Request, User

_SCHEMA_FOLLOWS = re.compile(r"JSON schema:\s*(?=\{)", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![\w.-])(?:0|[1-9]\d{0,8})(?:\.\d{1,8})?(?![\w-]|\.\d)", re.ASCII)


def shown_schema(request: Request) -> tuple[JsonObject, str] | None:
    """The latest schema that the user showed, and the paragraphs before the one that shows it."""
    for message in reversed(request.messages):
        if isinstance(message, User) and (match := _SCHEMA_FOLLOWS.search(message.text)):
            with suppress(ValueError, RecursionError):
                schema = json.JSONDecoder().raw_decode(message.text, match.end())[0]
                return schema, message.text[: match.start()].rsplit("\n\n", 1)[0]
    return None


def numbers(prompt: str) -> list[float]:
    """The numbers that stand alone in `prompt`, in its order."""
    return [json.loads(number) for number in _NUMBER.findall(prompt)]
