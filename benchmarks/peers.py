"""Other tools, each installed once in a folder of its own. They are only ever pointed at loopback."""

import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / ".peers"
CALLPROBE, LLMPROBE = "callprobe 0.8.0", "llmprobe 0.6.12"


def callprobe():
    home = FOLDER / "callprobe"
    install = [home / "bin/pip", "install", "-q", CALLPROBE.replace(" ", "==")]
    return _installed(home / "bin/callprobe", [sys.executable, "-m", "venv", home], install)


def llmprobe():
    home = FOLDER / "llmprobe"
    install = ["npm", "install", "--ignore-scripts", "--prefix", home, LLMPROBE.replace(" ", "@")]
    return _installed(home / "node_modules/.bin/llmprobe", install)


def _installed(program, *steps):
    """The program's path, or None where it does not install."""
    for step in () if program.exists() else steps:
        if not shutil.which(step[0]) or subprocess.run(step, capture_output=True, check=False).returncode:
            return None
    return program
