"""`protoprobe report`: stored runs side by side."""

import argparse
import re
import sys
from pathlib import Path

from protoprobe.core.errors import UsageError
from protoprobe.core.terminal import printable
from protoprobe.gate.policy import NO_POLICY, policy_here
from protoprobe.report import write_reports
from protoprobe.report.answer import headline, standings
from protoprobe.report.baselines import gate_among
from protoprobe.report.html import render_html
from protoprobe.report.merging import Source, merged_exchanges, merged_run, open_sources
from protoprobe.runs.decision import Gate
from protoprobe.runs.folder import EXCHANGES, REPORT, RUN, SUMMARY, new_run_folder, write_whole
from protoprobe.runs.model import Run

_SIGNATURE = re.compile(rb"\A## \S+ protoprobe: | protoprobe</title>")


def main(arguments: list[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    sources = open_sources(options.runs)
    run = merged_run(sources)
    run.gate = _gate(sources, options)
    if options.out:
        _check_out(options.out, sources, is_as_stored=not sources[1:] and run.gate is sources[0].run.gate)
    for source in sources:
        if not source.has_exchanges:
            print(printable(f"{source.path}: no {EXCHANGES}, so its cells show no exchange"), file=sys.stderr)
    try:
        page = _write(run, sources, options.out or new_run_folder(Path("reports")))
    except OSError as error:
        raise UsageError(f"{error.filename or options.out or 'reports'}: {error.strerror}") from None
    answer = headline(standings(run))
    print(printable(f"{answer.title}. {answer.why}"), printable(f"report: {page}"), sep="\n")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="protoprobe report",
        description="Put runs side by side in one HTML report. Of several runs, the first is the baseline.",
        epilog="Exits 0 once the report is written, whatever it says. To fail a job, use protoprobe compare.",
    )
    add = parser.add_argument
    add("runs", nargs="+", type=Path, metavar="RUN", help="a run's folder, or its run.json")
    add("-o", "--out", type=Path, help="a folder, or an .html file; default: a new folder in reports/")
    baselines = parser.add_mutually_exclusive_group().add_argument
    baselines("--baseline", metavar="NAME", help="hold the others to this provider, or to this run's first")
    baselines("--no-baseline", action="store_true", help="judge each provider by its own faults")
    policies = parser.add_mutually_exclusive_group().add_argument
    policies("--policy", type=Path, metavar="FILE", help="for comparing; default: the nearest pyproject.toml")
    policies("--no-policy", action="store_true", help="ignore [tool.protoprobe]")
    return parser


def _gate(sources: list[Source], options: argparse.Namespace) -> Gate | None:
    if options.no_baseline or (options.baseline is None and not sources[1:]):
        if options.policy:
            raise UsageError("--policy applies to a comparison; give a second run, or --baseline")
        return None if options.no_baseline else sources[0].run.gate
    runs = (source.run for source in sources)
    policy = NO_POLICY if options.no_policy else policy_here(*runs, file=options.policy)
    try:
        return gate_among(sources, options.baseline, policy)
    except UsageError as error:
        raise UsageError(f"{error} (--no-baseline shows the runs without comparing them)") from None


def _is_page(out: Path) -> bool:
    return out.suffix.lower() in (".html", ".htm") and not out.is_dir()


def _check_out(out: Path, sources: list[Source], *, is_as_stored: bool) -> None:
    """A run's own report may be rebuilt from that run, but never replaced by another."""
    if out.is_file() and not _is_page(out):
        raise UsageError(f"--out {out}: that is a file, and not a page; name a folder or an .html file")
    inputs = {source.file.resolve() for source in sources}
    for target in [out] if _is_page(out) else [out / REPORT, out / SUMMARY]:
        owner = target.with_name(RUN)
        belongs_to_a_run = target.name in (REPORT, SUMMARY) and owner.exists()
        if target.resolve() in inputs or (
            belongs_to_a_run and not (is_as_stored and owner.resolve() in inputs)
        ):
            raise UsageError(f"--out {out}: {target.name} there belongs to a run; choose another place")
        # A page that was named may be replaced, but what merely lies in the folder only if we wrote it.
        if target != out and target.is_file() and not _SIGNATURE.search(target.read_bytes()):
            raise UsageError(f"--out {out}: {target.name} there would be overwritten; choose another place")


def _write(run: Run, sources: list[Source], out: Path) -> Path:
    if _is_page(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        write_whole(out, render_html(run, merged_exchanges(sources)).encode())
        return out
    out.mkdir(parents=True, exist_ok=True)
    write_reports(run, out, merged_exchanges(sources))
    return out / REPORT
