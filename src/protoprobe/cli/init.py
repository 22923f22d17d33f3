"""`protoprobe init`: a working start in the user's own repository."""

import argparse
import shlex
from pathlib import Path

from protoprobe.core.errors import UsageError
from protoprobe.workload.starter import FILES, PLUGIN_SWITCH

NEXT_STEPS = """\
protoprobe run --provider=reference probes
protoprobe run --provider=reference --probe-tools=workload/tools.json
protoprobe run --provider=reference --probe-requests=workload/requests.jsonl"""


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="protoprobe init",
        description="Write a provider, a scenario file, a probe, a rule and samples of tools and requests. "
        "No file is overwritten.",
    )
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="default: the current one")
    folder: Path = parser.parse_args(arguments).folder
    try:
        for name, text in FILES.items():
            print(f"{'wrote' if _create(folder / name, text) else 'kept '} {folder / name}")
        is_on = b"protoprobe" in (folder / "conftest.py").read_bytes()
    except OSError as error:
        raise UsageError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    if not is_on:
        print(f"\nFor plain `pytest` to run probes, add this to {folder / 'conftest.py'}: {PLUGIN_SWITCH}")
    steps = [f"cd {shlex.quote(str(folder))}"] * (folder != Path()) + NEXT_STEPS.splitlines()
    print("\nTry them on the simulated provider, then edit providers/mine.toml and use --provider=mine:")
    print(*(f"  {step}" for step in steps), sep="\n")
    return 0


def _create(path: Path, text: str) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True
