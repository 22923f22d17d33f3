"""Naming what is wrong with text that should have been JSON. The tolerant parser explains; it never excuses."""

from protoprobe.core.jsontext import excerpt
from protoprobe.parsing import ParseError, parse_json


def describe_damage(text: str) -> str:
    if not text.strip():
        return f"{excerpt(text)} (empty)"
    try:
        repairs = parse_json(text, {"type": "object"}).repairs
    except ParseError as error:
        if error.reason == "schema":
            return excerpt(text)
        return f"{excerpt(text)} (not recoverable: {error.reason})"
    return (
        f"{excerpt(text)} ({', '.join(repairs)}; recoverable by a tolerant client)"
        if repairs
        else excerpt(text)
    )
