"""Where a run looks for the user's `probes/` and `providers/`."""

from pathlib import Path

import pytest


def project_folders(config: pytest.Config) -> list[Path]:
    """The projects of the paths that were named, pytest's root and the current one, in rising precedence.

    The root alone will not do. Without a pyproject.toml, pytest may put it above the project or inside `probes/`,
    and it takes an option's value for a test path when it picks one, as in `--probe-replay RUN`.
    """
    here = config.invocation_params.dir.resolve()
    named = (here / argument.partition("::")[0] for argument in config.option.file_or_dir)
    return [*(_owner(path.resolve()) for path in named), config.rootpath.resolve(), _owner(here), here]


def _owner(path: Path) -> Path:
    if (path / "probes").is_dir():
        return path
    return next((folder.parent for folder in (path, *path.parents) if folder.name == "probes"), path)
