"""The JSON values in a file, each with the line on which it starts. Damage costs one value, not the rest."""

import json
import re
from collections.abc import Iterator

from protoprobe.core.jsontext import Json, loads
from protoprobe.recordings.entries import Unusable

LONGEST_LINE = 64 * 2**20

# The brackets and commas of a wrapping array are passed over like white space.
_NEXT_VALUE = re.compile(r"[^\s,\[\]\ufeff]")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"


def line_values(lines: Iterator[str]) -> Iterator[tuple[int, Json | Unusable]]:
    """`lines` gives a line that is over the limit in pieces."""
    for number, line in enumerate(lines, 1):
        if _is_cut(line):
            while _is_cut(line):
                line = next(lines, "")
            yield number, Unusable(f"a line of over {LONGEST_LINE >> 20} MiB")
        elif text := line.lstrip("\ufeff").rstrip():  # Joining files leaves their byte order marks inside.
            yield number, _parse(text)


def document_values(text: str) -> Iterator[tuple[int, Json | Unusable]]:
    """Values that may span lines: one document, several in a row, or the items of an array."""
    decoder = json.JSONDecoder()
    line, start, end = 1, 0, 0
    while found := _NEXT_VALUE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            value, end = _not_json(error), _next_sibling(text, start)
        yield line, Unusable(NOT_UTF8) if _has_undecoded_bytes(text[start:end]) else value


def _is_cut(line: str) -> bool:
    return len(line) == LONGEST_LINE and not line.endswith("\n")


def _has_undecoded_bytes(text: str) -> bool:
    return not text.isascii() and bool(_UNDECODED_BYTE.search(text))


def _parse(line: str) -> Json | Unusable:
    if _has_undecoded_bytes(line):
        return Unusable(NOT_UTF8)
    try:
        return loads(line.removesuffix(","))
    except ValueError as error:
        return _not_json(error)


def _not_json(error: Exception) -> Unusable:
    if not isinstance(error, json.JSONDecodeError):
        return Unusable(f"not JSON: {'nested too deeply' if isinstance(error, RecursionError) else error}")
    line = f"line {error.lineno}, " if error.lineno > 1 else ""
    return Unusable(f"not JSON: {error.msg.removesuffix(' at')} at {line}column {error.colno}")


def _next_sibling(text: str, start: int) -> int:
    """Where the next object starts that is indented like the one at `start`."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    found = text.find(f"\n{before if before.isspace() else ''}{{", start)
    return len(text) if found < 0 else found
