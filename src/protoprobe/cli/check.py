"""`protoprobe check`: judge recorded traffic."""

import argparse
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TextIO

from protoprobe.core.errors import UsageError
from protoprobe.core.terminal import printable, silence
from protoprobe.dialects import DIALECTS, dialect_named
from protoprobe.recordings.entries import Gap, Skipped
from protoprobe.recordings.judging import judge_recorded
from protoprobe.recordings.reader import STANDARD_INPUT, name_of, read_recording, recordings_at
from protoprobe.recordings.tally import Tally
from protoprobe.recordings.views import html_page, json_line, summary_lines
from protoprobe.rules.own import load_rules
from protoprobe.rules.unchecked import unchecked_guarantee
from protoprobe.runs.folder import write_whole

# Neither holds an answer that anybody waited for.
HARMLESS_GAPS = {Gap.OTHER, Gap.CANCELLED}


def main(arguments: list[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    if not options.files and sys.stdin.isatty():
        raise UsageError("name a recording, or pipe one in")
    paths = list(dict.fromkeys(options.files or [Path(STANDARD_INPUT)]))
    files = [file for path in paths for file in recordings_at(path)]
    if options.dialect:
        dialect_named(options.dialect)
    if options.html:
        _check_report_path(options.html, files)
    harmless = HARMLESS_GAPS | ({Gap.UNKNOWN} if options.skip_unknown else set())
    tally, output = Tally(harmless, keeps_exchanges=bool(options.html)), sys.stdout
    with redirect_stdout(sys.stderr):  # Whatever a user's rule prints stays out of the results.
        for rules in dict.fromkeys(options.rules):
            load_rules(rules)
        try:
            for path in paths:
                _judge_path(path, options.dialect, tally, output if options.json else None)
        except KeyboardInterrupt:
            tally.is_partial = True
    if options.json:
        _show([tally.conclusion.sentence], sys.stderr)
    else:
        _show([*summary_lines(tally), tally.conclusion.sentence], output)
    if options.html:
        _write_report(tally, options.html)
    return tally.conclusion.status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="protoprobe check",
        description="Judge recorded traffic, with no network and no key.",
        epilog="exit status: 0 no error, and all was judged; 1 an error; 2 not all was judged; 4 bad usage",
    )
    add = parser.add_argument
    kinds = "JSON Lines, HAR or a VCR cassette, plain or gzipped; a run or other folder; - for standard input"
    add("files", nargs="*", type=Path, metavar="FILE", help=kinds)
    add("--json", action="store_true", help="print a line of JSON for each exchange, and no summary")
    add("--html", type=Path, metavar="FILE", help="write the HTML report too")
    add("--rules", type=Path, action="append", default=[], metavar="FILE.py", help="add your own rules")
    add("--dialect", help=f"for entries whose URL gives none: {', '.join(DIALECTS)}")
    add("--skip-unknown", action="store_true", help="let entries in unknown protocols pass")
    return parser


def _judge_path(path: Path, dialect: str | None, tally: Tally, json_output: TextIO | None) -> None:
    if tally.is_partial:
        return
    judged_before = tally.judged
    for entry in read_recording(path, dialect):
        seen = entry if isinstance(entry, Skipped) else judge_recorded(entry)
        if isinstance(seen, Skipped):
            _skip(seen, tally)
            continue
        tally.add(entry.place, seen)
        if reason := unchecked_guarantee(seen):
            _skip(Skipped(entry.place, Gap.UNCHECKED, reason), tally)
        if json_output and not _show([json_line(entry.place, seen)], json_output):
            tally.is_partial = True
            return
    if tally.judged == judged_before:
        tally.barren_files.append(name_of(path))


def _skip(entry: Skipped, tally: Tally) -> None:
    tally.skip(entry)
    if entry.gap not in HARMLESS_GAPS:
        _show([f"{entry.place}: {entry.gap}: {entry.reason}"], sys.stderr)


def _show(lines: Iterable[str], stream: TextIO) -> bool:
    """Whether anyone is still reading."""
    text = "".join(f"{printable(line)}\n" for line in lines)
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError as error:
        silence(stream)
        if not isinstance(error, BrokenPipeError):
            raise UsageError(f"cannot write the output: {error.strerror}") from None
        return False
    return True


def _check_report_path(path: Path, files: list[Path]) -> None:
    """Before the work, which may be long."""
    if path.is_dir():
        raise UsageError(f"--html {path}: that is a folder; name a file")
    if path.suffix.lower() not in (".html", ".htm") and path.exists():
        raise UsageError(f"--html {path}: that file would be overwritten, and is not named as a report is")
    if path.resolve() in map(Path.resolve, files):
        raise UsageError(f"--html {path}: that is one of the recordings")


def _write_report(tally: Tally, path: Path) -> None:
    page = html_page(tally)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, page.encode())
    except OSError as error:
        raise UsageError(f"--html {path}: {error.strerror}") from None
