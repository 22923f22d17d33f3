"""A run on disk."""

import os
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec

from protoprobe.core.errors import UsageError
from protoprobe.core.exchange import Exchange
from protoprobe.core.files import read_text
from protoprobe.core.jsontext import dump_bytes, loads
from protoprobe.runs.model import FORMAT, ProviderInfo, Run

RUN, EXCHANGES, REPORT, SUMMARY = "run.json", "exchanges.jsonl", "report.html", "summary.md"


def new_run_folder(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y-%m-%d-%H%M%S}-", dir=parent))
    folder.chmod(parent.stat().st_mode)
    return folder


def clear_run_folder(folder: Path) -> None:
    """Make room in a folder that the user chose. A run that is there moves to `earlier/`."""
    folder.mkdir(parents=True, exist_ok=True)
    if present := [name for name in (RUN, EXCHANGES, REPORT, SUMMARY) if (folder / name).exists()]:
        shelf = new_run_folder(folder / "earlier")
        for name in present:
            (folder / name).rename(shelf / name)


class ExchangeLog:
    """Appends each exchange in one write, so that threads and processes can share the file."""

    def __init__(self, folder: Path) -> None:
        self._file = (folder / EXCHANGES).open("ab", buffering=0)

    def append(self, exchange: Exchange) -> None:
        self._file.write(dump_bytes(exchange.to_json()) + b"\n")

    def close(self) -> None:
        self._file.close()


def read_exchanges(folder: Path) -> Iterator[Exchange]:
    with (folder / EXCHANGES).open("rb") as file:
        for line in file:
            if line.endswith(b"\n"):  # A run that was killed may end in half a line.
                yield Exchange.from_json(loads(line.decode()))


def save_run(run: Run, folder: Path) -> None:
    write_whole(folder / RUN, dump_bytes(msgspec.to_builtins(run)) + b"\n")


def load_run(path: Path) -> Run:
    """Read a run, given its folder or its run.json."""
    path = path / RUN if path.is_dir() else path
    text = read_text(path)
    try:
        run = msgspec.convert(loads(text), Run)
    except ValueError as error:
        raise UsageError(f"{path}: not a protoprobe run: {error}") from None
    if run.format > FORMAT:
        raise UsageError(f"{path}: format {run.format} is newer than this protoprobe reads; upgrade it")
    described = {provider.name for provider in run.providers}
    named = dict.fromkeys(result.provider for result in run.results)
    run.providers += [ProviderInfo(name=name) for name in named if name not in described]
    return run


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that nobody ever finds half a file."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}")
    scratch.write_bytes(content)
    scratch.replace(path)
