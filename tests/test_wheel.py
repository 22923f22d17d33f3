"""The wheel holds the whole product, and works from an empty folder."""

import os
import shutil
import subprocess
import sys
import zipfile

from support.running import probe
from support.shared import ROOT

PLACES = {
    "src/protoprobe": "protoprobe",
    **{name: f"protoprobe/{name}" for name in ("probes", "fixtures", "providers")},
}


def test_wheel_is_complete_and_runs(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    source.mkdir()
    for folder in PLACES:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {
        f"{place}/{path.relative_to(source / folder)}"
        for folder, place in PLACES.items()
        for path in (source / folder).rglob("*.*")
    }
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"],
        cwd=source,
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert expected <= set(wheel.namelist())
        wheel.extractall(installed)

    (installed / "protoprobe" / "probes" / "test_marker.py").write_text(
        "def test_it(provider):\n    provider.ask('Hi')"
    )
    done = probe(
        tmp_path, "--provider=reference", "-m", "basic or marker", env={"PYTHONPATH": os.fspath(installed)}
    )
    assert done.status == 0, done.output
    assert {"marker.it[whole]", "calls.one_tool_is_called[whole]"} <= set(done.verdicts)
