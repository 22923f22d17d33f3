"""Running a command as a whole process, and the rows of the table."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import entry_points

PROTOPROBE = (sys.executable, "-m", "protoprobe")
# A plain install has these pytest plugins. Those of the development tools are turned off.
PLAIN_PLUGINS = ("anyio", "hypothesispytest")

# A child starts with its parent's peak memory on the books, so the command is run by a small parent.
_PARENT = """
import json, resource, subprocess, sys, time
started = time.time()
status = subprocess.run(sys.argv[1:], stdout=sys.stderr).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
print(json.dumps([status, started, time.time() - started, used.ru_utime + used.ru_stime, megabytes]))
"""


@dataclass
class Measured:
    started: float
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command, folder, statuses=(0,)):
    """Run `command` with bytecode cached, as after `pip install`, and with no proxy or key."""
    kept = {name: os.environ[name] for name in ("PATH", "LANG", "TMPDIR") if name in os.environ}
    others = (plugin.name for plugin in entry_points(group="pytest11") if plugin.name not in PLAIN_PLUGINS)
    environment = kept | {"HOME": str(folder), "PYTEST_ADDOPTS": " ".join(f"-p no:{name}" for name in others)}
    done = subprocess.run(
        [sys.executable, "-c", _PARENT, *map(str, command)],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )
    status, *figures = json.loads(done.stdout)
    if status not in statuses:
        raise SystemExit(f"{command} exited {status}:\n{done.stderr.decode(errors='replace')[-2000:]}")
    return Measured(*figures)


def best_of(rounds, command, folder, statuses=(0,)):
    """The fastest round, since a busy machine only ever adds."""
    return min((measure(command, folder, statuses) for _ in range(rounds)), key=lambda each: each.seconds)


def row(work, measured, peer="", target="", met=None):
    verdict = {True: "yes", False: "**no**", None: ""}[met]
    return f"| {work} | {measured} | {peer} | {target} | {verdict} |"


HEADER = "| Work | protoprobe | Peer | Target | Met |\n|---|---|---|---|---|"
