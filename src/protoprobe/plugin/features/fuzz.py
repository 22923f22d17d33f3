"""`--probe-fuzz-seed` and `--probe-fuzz-budget`, and the files that a fuzzing run leaves."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from protoprobe.core.terminal import printable
from protoprobe.fuzzing.effort import Effort
from protoprobe.plugin.options import whole_number

if TYPE_CHECKING:
    from protoprobe.runs.model import Run

PARAMETER = "effort"
SMALLEST_BUDGET = 20  # The opening requests and the reserve for confirming a failure take most of this.
REPORTS = pytest.StashKey[list[Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("protoprobe").addoption
    add(
        "--probe-fuzz-seed",
        metavar="N",
        type=int,
        help=f"with -m fuzz: another seed gives other requests (default: {Effort.seed})",
    )
    add(
        "--probe-fuzz-budget",
        metavar="N",
        type=partial(whole_number, least=SMALLEST_BUDGET),
        help=f"with -m fuzz: requests for each provider, shrinking included (default: {Effort.budget})",
    )


def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    is_tuned = option.probe_fuzz_seed is not None or option.probe_fuzz_budget is not None
    if is_tuned and "fuzz" not in option.markexpr and not option.help:
        raise pytest.UsageError("--probe-fuzz-seed and --probe-fuzz-budget need -m fuzz")


def pytest_itemcollected(item: pytest.Item) -> None:
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if isinstance(parameters.get(PARAMETER), Effort):
        effort = parameters[PARAMETER] = _effort(item.config, parameters[PARAMETER])
        item.add_marker(pytest.mark.requests(effort.budget))


def pytest_protoprobe_finish(config: pytest.Config, run: "Run", folder: Path) -> None:
    from protoprobe.fuzzing.record import campaigns

    if any(campaigns(run)):
        from protoprobe.fuzzing.files import save_discoveries

        config.stash[REPORTS] = save_discoveries(run, folder)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    if reports := config.stash.get(REPORTS, []):
        terminalreporter.section("found by fuzzing")
        for report in reports:
            terminalreporter.line(printable(str(report)))
        terminalreporter.line(
            "Beside each bug report: a curl line (.sh), and a scenario (.json) for probes/."
        )


def _effort(config: pytest.Config, default: Effort) -> Effort:
    option = config.option
    if option.probe_replay:
        from protoprobe.fuzzing.record import campaigns
        from protoprobe.runs.folder import load_run

        # Only the recorded seed and budget give the recorded requests.
        recorded = (
            Effort(int(m["seed"]), int(m["budget"])) for _, m in campaigns(load_run(option.probe_replay))
        )
        default = next(recorded, default)
    seed = default.seed if option.probe_fuzz_seed is None else option.probe_fuzz_seed
    return Effort(seed, option.probe_fuzz_budget or default.budget)
