"""Reading a recording of any kind. The content decides which kind it is, so a pipe does as well as a file."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO

from protoprobe.core.errors import UsageError
from protoprobe.core.jsontext import Json
from protoprobe.recordings.bodies import GZIP_MAGIC
from protoprobe.recordings.entries import Gap, Recorded, Skipped, Unusable
from protoprobe.recordings.flavours import records_in
from protoprobe.recordings.json_values import LONGEST_LINE, NOT_UTF8, document_values, line_values
from protoprobe.recordings.records import exchange_of
from protoprobe.runs.folder import EXCHANGES, RUN

STANDARD_INPUT = "-"
LARGEST_DOCUMENT = 512 * 2**20

_RECORDING_NAME = re.compile(r"[^.].*\.(?:jsonl|ndjson|json|har|ya?ml)(?:\.gz)?", re.IGNORECASE)
_PREAMBLE = re.compile(r"\s*(?:#|%YAML|---|$)")
_CASSETTE = re.compile(r"(?:version|interactions|http_interactions|recorded_with):")
_DOCUMENT = re.compile(r'\s*(?:\[\s*(?:[{\]]|$)|\{\s*(?:$|"(?:log|interactions|http_interactions)"))')
_LONGEST_PREAMBLE = 1000


def recordings_at(path: Path) -> list[Path]:
    """The files that `path` stands for: itself, a run's exchanges, or the recordings below a folder."""
    if str(path) == STANDARD_INPUT:
        return [path]
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder")
    run_log = (path.parent if path.name == RUN else path) / EXCHANGES
    if run_log.is_file() and run_log.with_name(RUN).is_file():
        return [run_log]
    if not path.is_dir():
        return [path]
    names = (file for file in path.rglob("*") if _RECORDING_NAME.fullmatch(file.name) and file.name != RUN)
    if found := sorted(filter(Path.is_file, names)):
        return found
    raise UsageError(f"{path}: no .jsonl, .json, .har or .yaml file in this folder")


def read_recording(path: Path, dialect: str | None = None) -> Iterator[Recorded | Skipped]:
    """Each entry in order, with keys masked. JSON Lines take constant memory.

    `dialect` is for entries whose dialect neither the file nor the URL gives. An entry that has a request
    and no response is an exchange with a mishap. Only a path that holds no file raises, with UsageError.
    """
    for file in recordings_at(path):
        for value_place, value in read_values(file):
            if isinstance(value, Unusable):
                yield Skipped(value_place, value.gap, str(value))
                continue
            for suffix, record in records_in(value):
                # A file that is one document needs no line number beside the entry's own.
                place = value_place.removesuffix(":1") + suffix if suffix else value_place
                yield _entry(place, record, dialect)


def name_of(file: Path) -> str:
    return "<stdin>" if str(file) == STANDARD_INPUT else str(file)


def _entry(place: str, record: Json, dialect: str | None) -> Recorded | Skipped:
    try:
        return Recorded(place, exchange_of(record, place, dialect))
    except Unusable as error:
        return Skipped(place, error.gap, str(error))
    except RecursionError:
        return Skipped(place, Gap.UNREADABLE, "nested too deeply")


def read_values(file: Path) -> Iterator[tuple[str, Json | Unusable]]:
    """The values in one file, each with its place."""
    name, line = name_of(file), 0
    try:
        with ExitStack() as stack:
            for line, value in _values_by_line(_open(file, stack), file.suffix.lower() in (".yaml", ".yml")):
                yield f"{name}:{line}", value
    except EOFError:
        yield f"{name}:{line + 1}", Unusable("the gzip data is truncated here")
    except (OSError, zlib.error, UnicodeError, Unusable) as error:
        cause = getattr(error, "strerror", None) or error
        yield f"{name}:{line + 1}", Unusable(f"cannot be read from here on: {cause}")


def _open(file: Path, stack: ExitStack) -> IO[str]:
    source = sys.stdin.fileno() if str(file) == STANDARD_INPUT else file
    plain = stack.enter_context(open(source, "rb", closefd=source is file))  # noqa: SIM115
    stream = gzip.GzipFile(fileobj=plain) if plain.peek(2).startswith(GZIP_MAGIC) else plain
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), "surrogateescape")


def _values_by_line(text: IO[str], is_yaml: bool) -> Iterator[tuple[int, Json | Unusable]]:
    lines = iter(lambda: text.readline(LONGEST_LINE), "")
    head = [""]
    for line in lines:
        head.append(line)
        if not _PREAMBLE.match(line) or len(line) + len(head) > _LONGEST_PREAMBLE:
            break
    if _DOCUMENT.match(head[-1]):
        return document_values(_whole(head, text))
    if _CASSETTE.match(head[-1]) or (is_yaml and not head[-1].startswith("{")):
        return iter([(1, _cassette(_whole(head, text)))])
    return line_values(chain(head[1:], lines))


def _cassette(text: str) -> Json | Unusable:
    from protoprobe.core.yamltext import YamlError, load_yaml  # PyYAML is slow to import.

    try:
        return load_yaml(text)
    except YamlError as error:
        return Unusable(str(error))
    except UnicodeError:
        return Unusable(NOT_UTF8)


def _whole(head: list[str], text: IO[str]) -> str:
    rest = text.read(LARGEST_DOCUMENT)
    if text.read(1):
        raise Unusable(f"one document of over {LARGEST_DOCUMENT >> 20} MiB; use JSON Lines for large logs")
    return "".join([*head, rest])
