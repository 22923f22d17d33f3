"""What the options ask for beyond the providers: repeats, a budget, a recording, a baseline and a policy."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pytest

from protoprobe.core.errors import UsageError
from protoprobe.gate.decide import compare, counterpart, no_shared_probes
from protoprobe.gate.policy import NO_POLICY, check_names, find_project_file, load_policy
from protoprobe.gate.standard import Standard
from protoprobe.probing.recording import Recording
from protoprobe.probing.session import Terms
from protoprobe.runs.decision import Gate
from protoprobe.runs.folder import load_run, run_file, would_displace
from protoprobe.runs.model import Probe, Run
from protoprobe.runs.trials import FollowUp


class Plan:
    """Every process of a run makes the same one."""

    def __init__(self, config: pytest.Config) -> None:
        self._option = option = config.option
        here = config.invocation_params.dir
        self.out: Path | None = option.probe_out and here / option.probe_out
        self.budget: int | None = option.probe_budget
        self.recording = Recording(option.probe_replay) if option.probe_replay else None
        self.baseline = load_run(option.probe_baseline) if option.probe_baseline else None
        self.repeat: int = option.probe_repeat or (self.recording.run.repeat if self.recording else 1)
        found = find_project_file(here) or find_project_file(config.rootpath)
        self._project_file = None if option.probe_no_policy else found
        self.policy = load_policy(self._project_file) if self._project_file else NO_POLICY
        self._standards: dict[str, Standard] = {}
        if option.probe_baseline_provider and not self.baseline:
            raise UsageError("--probe-baseline-provider needs --probe-baseline")

    @property
    def is_gated(self) -> bool:
        return self.baseline is not None or self.policy != NO_POLICY

    def terms(self, scratch: Path | None) -> Terms:
        return Terms(repeat=self.repeat, recording=self.recording, budget=self.budget, scratch=scratch)

    def standard(self, provider: str) -> Standard:
        if provider not in self._standards:
            results = None
            if self.baseline:
                was = counterpart(self.baseline, provider, self._option.probe_baseline_provider)
                results = self.baseline.results_of(was.name)
            self._standards[provider] = Standard(self.policy, results)
        return self._standards[provider]

    def follow_up(self, provider: str, probe: str) -> FollowUp:
        if self.recording:
            return self.recording.follow_up(provider, probe, self.repeat)
        return self.standard(provider).follow_up(probe)

    def decide(self, run: Run) -> Gate:
        gate = compare(
            self.baseline, run, self.policy, baseline_provider=self._option.probe_baseline_provider
        )
        gate.baseline = str(self._option.probe_baseline) if self.baseline else None
        return gate

    def check_sources(self, providers: Iterable[str]) -> None:
        """Raise UsageError, before anything is sent, over a baseline or recording that cannot serve."""
        sources = [("baseline", run_file(self._option.probe_baseline))] if self.baseline else []
        if self.recording:
            sources += [("recording", run_file(self.recording.path)), ("recording", self.recording.log)]
        for role, file in sources:
            if self.out and would_displace(self.out, file):
                raise UsageError(
                    f"--probe-out {self._option.probe_out} holds the {role}; choose another folder"
                )
        if self.baseline and self.baseline.partial:
            raise UsageError(
                f"{self._option.probe_baseline}: a partial run cannot be a baseline; run it again"
            )
        for provider in providers:
            self.standard(provider)

    def check_names(self, collected: Iterable[str]) -> None:
        runs = [run for run in (self.baseline, self.recording and self.recording.run) if run]
        if self._project_file:
            check_names(self.policy, self._project_file, runs, collected)

    def check_overlap(self, providers: Iterable[str], selected: Sequence[Probe]) -> None:
        for provider in providers if self.baseline and selected else ():
            if not any(probe.id in self.standard(provider).before for probe in selected):
                raise no_shared_probes(provider)
