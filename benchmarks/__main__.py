"""Run the benchmarks, and print the table of docs/benchmarks.md."""

import argparse
import os
import platform
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import HEADER

GROUPS = ("commands", "suite", "own_requests", "check", "report", "parsing")
TRAFFIC = Path(__file__).resolve().parents[2] / "shared/traffic/openai-chat.jsonl.gz"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"some of {', '.join(GROUPS)}")
    parser.add_argument("--full", action="store_true", help="also 1 GB of logs and 100,000 requests")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="skip llmprobe and callprobe")
    parser.add_argument(
        "--traffic", type=Path, default=TRAFFIC, help="a recording with Chat streams, for check"
    )
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no group is named {unknown.pop()}; there are {', '.join(GROUPS)}")
    machine = f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start.\n")
    print(HEADER, flush=True)
    for group in options.groups or GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            for line in import_module(f"benchmarks.{group}").rows(Path(folder), options):
                print(line, flush=True)


if __name__ == "__main__":
    main()
