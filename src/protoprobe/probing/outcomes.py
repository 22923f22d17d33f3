"""The ways in which a probe ends early."""

from protoprobe.core.findings import Verdict


class Ended(Exception):
    verdict: Verdict


class Failed(Ended):
    """An error finding has been made, and it leaves the probe nothing to go on with."""

    verdict = Verdict.FAIL


class Unsupported(Ended):
    verdict = Verdict.UNSUPPORTED


class Inconclusive(Ended):
    verdict = Verdict.INCONCLUSIVE


class Unreachable(Ended):
    verdict = Verdict.UNREACHABLE
