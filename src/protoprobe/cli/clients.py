"""`protoprobe clients`: feed a stored run's responses to real client libraries."""

import argparse
from contextlib import ExitStack
from pathlib import Path

import msgspec

from protoprobe.clients.catalogue import CLIENTS, Client, choose
from protoprobe.clients.selection import MOST_RESPONSES
from protoprobe.clients.survey import survey
from protoprobe.core.errors import UsageError
from protoprobe.core.files import read_text
from protoprobe.core.jsontext import dump_bytes, loads
from protoprobe.core.terminal import printable
from protoprobe.report import write_reports
from protoprobe.report.tables.clients import lines
from protoprobe.runs.clients import Fate
from protoprobe.runs.decision import Status
from protoprobe.runs.folder import REPORT, RUN, load_run, lock_run_folder, run_file, write_whole, writing_to
from protoprobe.runs.model import Run


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    if options.limit < 1:
        raise UsageError(f"--limit {options.limit}: give a whole number of 1 or more")
    clients, file = choose(options.client), run_file(options.run)
    if file.name != RUN or not file.is_file():
        raise UsageError(f"{options.run}: not a run; give a folder that holds {RUN} and its exchanges")
    folder = file.parent
    with ExitStack() as resources:
        with writing_to(folder):
            lock_run_folder(folder, resources)
        run = load_run(file)
        _check_dialects(run, clients)
        survey(run, folder, clients, options.limit)
        _save(run, file)
        write_reports(run, folder)
    for provider in run.providers:
        print(*map(printable, [provider.label, *(f"  {line}" for line in lines(provider))]), sep="\n")
    print(printable(f"report: {folder / REPORT}"))
    return _status(run, clients)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="protoprobe clients",
        description="Feed a run's recorded responses to real client libraries, with no network and no key. "
        "The outcomes are added to the run, and its reports are written again.",
        epilog="Exits 0 when each client survives, 1 when one crashes or is silently different, and 2 when one "
        "could not be verified.",
    )
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="a run's folder, or its run.json")
    names = ", ".join(client.name for client in CLIENTS)
    add("--client", action="append", metavar="NAME", help=f"only this one of {names}; may be repeated")
    add(
        "--limit",
        type=int,
        default=MOST_RESPONSES,
        metavar="N",
        help="feed at most N responses of each provider (default: %(default)s)",
    )
    return parser


def _check_dialects(run: Run, clients: list[Client]) -> None:
    spoken = dict.fromkeys(provider.dialect or "no named dialect" for provider in run.providers)
    read = dict.fromkeys(client.dialect for client in clients)
    if not spoken.keys() & read.keys():
        raise UsageError(
            f"the run has {', '.join(spoken) or 'no provider'}, and the clients read {', '.join(read)}"
        )


def _save(run: Run, file: Path) -> None:
    """Edit the stored document, since writing `run` out would drop the keys that this release does not know."""
    document = loads(read_text(file))
    for stored, result in zip(document["results"], run.results, strict=True):
        stored["clients"] = msgspec.to_builtins(result.clients)
    # `load_run` adds a provider for each name that only results have.
    for stored, provider in zip(document.get("providers", ()), run.providers, strict=False):
        stored["clients"] = msgspec.to_builtins(provider.clients)
    write_whole(file, dump_bytes(document) + b"\n")


def _status(run: Run, clients: list[Client]) -> Status:
    asked = {client.name for client in clients}
    survivals = [each for p in run.providers for each in p.clients or () if each.client in asked]
    if any(each.fates.get(Fate.CRASHED) or each.fates.get(Fate.DIFFERENT) for each in survivals):
        return Status.FAILED
    is_verified = all(each.fates.get(Fate.SAME) and not (each.gap or each.troubles) for each in survivals)
    return Status.VERIFIED if is_verified else Status.NOT_VERIFIED
