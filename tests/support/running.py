"""Running the product as a user does, in a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Finished:
    status: int
    output: str
    folder: Path

    @property
    def run(self):
        return json.loads((self.folder / "run.json").read_text())

    @property
    def verdicts(self):
        return {result["probe"]: result["verdict"] for result in self.run["results"]}

    @property
    def exchanges(self):
        return [json.loads(line) for line in (self.folder / "exchanges.jsonl").read_bytes().splitlines()]

    def rules(self, level="error"):
        return {
            f["rule"] for result in self.run["results"] for f in result["findings"] if f["level"] == level
        }


def protoprobe(cwd, *arguments, env=None, stdin=None, timeout=300):
    """`protoprobe ARGUMENTS…` in `cwd`. The output is both streams together."""
    done = subprocess.run(
        [sys.executable, "-m", "protoprobe", *map(str, arguments)],
        cwd=cwd,
        # Other projects' pytest plugins only slow the start.
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"} | (env or {}),
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=timeout,
    )
    return Finished(done.returncode, done.stdout.decode(), Path(cwd, "out"))


def probe(cwd, *arguments, **options):
    """`protoprobe run`, with the run in `cwd/out`."""
    return protoprobe(cwd, "run", "--probe-out=out", *arguments, **options)
