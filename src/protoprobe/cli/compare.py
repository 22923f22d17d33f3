"""`protoprobe compare`: is a candidate run worse than a baseline?"""

import argparse
import json
from pathlib import Path
from typing import NoReturn

import msgspec

from protoprobe.core.errors import UsageError
from protoprobe.core.suggest import did_you_mean
from protoprobe.gate.decide import compare
from protoprobe.gate.policy import NO_POLICY, policy_here
from protoprobe.report.terminal import gate_lines
from protoprobe.runs.folder import load_run
from protoprobe.runs.model import Run


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see --help")  # argparse's own status, 2, means "not verified" here.


def main(arguments: list[str]) -> int:
    parser = _Parser(
        prog="protoprobe compare",
        description="Compare two runs. Exits 0 when nothing got worse, 1 on a regression, 2 when not verified.",
    )
    parser.add_argument("baseline", type=Path, metavar="BASELINE", help="a run's folder, or its run.json")
    parser.add_argument("candidate", type=Path, metavar="CANDIDATE", help="the same; it may be the same run")
    parser.add_argument("--baseline-provider", metavar="NAME", help="hold every candidate to this provider")
    parser.add_argument("--provider", metavar="NAME", help="judge only this provider of the candidate")
    policies = parser.add_mutually_exclusive_group()
    policies.add_argument("--policy", type=Path, metavar="FILE", help="default: the nearest pyproject.toml")
    policies.add_argument("--no-policy", action="store_true", help="ignore [tool.protoprobe]")
    parser.add_argument("--json", action="store_true", help="print the decision as one JSON object")
    options = parser.parse_args(arguments)

    baseline, candidate = load_run(options.baseline), load_run(options.candidate)
    policy = NO_POLICY if options.no_policy else policy_here(baseline, candidate, file=options.policy)
    if options.provider:
        _keep_only(candidate, options.provider)
    gate = compare(baseline, candidate, policy, baseline_provider=options.baseline_provider)
    gate.baseline = str(options.baseline)
    print(json.dumps(msgspec.to_builtins(gate)) if options.json else "\n".join(gate_lines(gate, candidate)))
    return gate.status


def _keep_only(run: Run, name: str) -> None:
    names = [provider.name for provider in run.providers]
    if name not in names:
        raise UsageError(f"the candidate has no provider named {name!r}. {did_you_mean(name, names)}")
    run.providers, run.results = [run.providers[names.index(name)]], run.results_of(name)
