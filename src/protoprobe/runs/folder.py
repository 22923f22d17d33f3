"""A run on disk."""

import os
import tempfile
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

import msgspec

from protoprobe.core.errors import UsageError
from protoprobe.core.exchange import Exchange
from protoprobe.core.files import read_text
from protoprobe.core.jsontext import dump_bytes, dump_plain, loads
from protoprobe.runs.model import FORMAT, ProviderInfo, Run
from protoprobe.transport.replay import ORIGIN, read_log

RUN, EXCHANGES, REPORT, SUMMARY = "run.json", "exchanges.jsonl", "report.html", "summary.md"
RUN_FILES = (RUN, EXCHANGES, REPORT, SUMMARY)


class CannotWrite(UsageError):
    """The disk is full, or the place is not writable."""


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _cannot_write(path, error) from None


def _cannot_write(path: Path, error: OSError) -> CannotWrite:
    return CannotWrite(f"cannot write {path}: {error.strerror}")


def new_run_folder(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y-%m-%d-%H%M%S}-", dir=parent))
    folder.chmod(parent.stat().st_mode)
    return folder


def claim_run_folder(folder: Path, resources: ExitStack) -> Path:
    """Take a folder that the user chose, until `resources` close."""
    folder.mkdir(parents=True, exist_ok=True)
    lock_run_folder(folder, resources)
    clear_run_folder(folder)
    return folder


def lock_run_folder(folder: Path, resources: ExitStack) -> None:
    from filelock import FileLock, Timeout  # It imports asyncio, which readers of a run can do without.

    try:
        resources.enter_context(FileLock(folder / ".lock").acquire(blocking=False))
    except Timeout:
        raise UsageError(f"another run is writing to {folder}; give each its own --probe-out") from None


def clear_run_folder(folder: Path) -> None:
    """Make room in a folder that the user chose. A run that is there moves to `earlier/`."""
    folder.mkdir(parents=True, exist_ok=True)
    if present := [name for name in RUN_FILES if (folder / name).exists()]:
        shelf = new_run_folder(folder / "earlier")
        for name in present:
            (folder / name).rename(shelf / name)


def would_displace(folder: Path, file: Path) -> bool:
    """Whether a run written to `folder` would move `file`, under any of its names."""
    return file.exists() and any(
        (folder / name).exists() and file.samefile(folder / name) for name in RUN_FILES
    )


class ExchangeLog:
    """Appends each exchange in one write, so that threads and processes can share the file."""

    def __init__(self, folder: Path) -> None:
        self.failure: CannotWrite | None = None
        self._path = folder / EXCHANGES
        with writing_to(self._path):
            self._file = self._path.open("ab", buffering=0)

    def append(self, exchange: Exchange) -> None:
        record = exchange.to_json()
        if origin := ORIGIN.get():
            record["origin"] = msgspec.to_builtins(origin)
        self._write(dump_plain(record) + b"\n")

    def copy_from(self, log: Path, providers: Container[str]) -> None:
        for _, record, exchange in read_log(log):
            if exchange.provider in providers:
                self._write(dump_plain(record) + b"\n")

    def close(self) -> None:
        self._file.close()

    def _write(self, line: bytes) -> None:
        # After half a line, one more would turn a cut file into a damaged one.
        if self.failure:
            raise CannotWrite(self.failure)
        try:
            while line:  # A short write is the disk filling up, and the next one gives the error.
                line = line[self._file.write(line) :]
        except OSError as error:
            self.failure = _cannot_write(self._path, error)
            raise self.failure from None


def read_exchanges(folder: Path) -> Iterator[Exchange]:
    return (exchange for _, _, exchange in read_log(folder / EXCHANGES))


def save_run(run: Run, folder: Path) -> None:
    write_whole(folder / RUN, dump_bytes(msgspec.to_builtins(run)) + b"\n")


def run_file(path: Path) -> Path:
    return path / RUN if path.is_dir() else path


def load_run(path: Path) -> Run:
    """Read a run, given its folder or its run.json."""
    path = run_file(path)
    text = read_text(path)
    try:
        document = loads(text)
        if isinstance(document, dict) and isinstance(found := document.get("format"), int) and found > FORMAT:
            raise UsageError(f"{path}: format {found} is newer than this protoprobe reads; upgrade it")
        run = msgspec.convert(document, Run)
    except ValueError as error:
        raise UsageError(f"{path}: not a protoprobe run: {error}") from None
    described = {provider.name for provider in run.providers}
    named = dict.fromkeys(result.provider for result in run.results)
    run.providers += [ProviderInfo(name=name) for name in named if name not in described]
    return run


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that nobody ever finds half a file."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}")
    with writing_to(path):
        try:
            scratch.write_bytes(content)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
