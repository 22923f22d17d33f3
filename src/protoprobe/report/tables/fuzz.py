"""What fuzzing sent, and the causes that it found."""

from protoprobe.fuzzing.record import FOLDER, campaigns, discoveries
from protoprobe.report.tables import Table
from protoprobe.runs.model import Run

_COUNTS = ("budget", "requests", "generated", "exercised", "refused", "unanswered")


def tables(run: Run) -> list[Table]:
    effort = Table(
        "Fuzzing",
        "Requests include shrinking and resending. Of the generated ones, those exercised drew a whole call "
        "or JSON answer for the rules to judge.",
        ["provider", "seed", *_COUNTS],
        [
            [provider.label, str(measures["seed"]), *(f"{measures.get(name, 0):,.0f}" for name in _COUNTS)]
            for provider, measures in campaigns(run)
        ],
    )
    faults = Table(
        "Found by fuzzing",
        "One row for each cause. Its files are a scenario, a curl line and a bug report.",
        ["provider", "rule", "needs", "came back in", "shrunk", "files"],
        [],
    )
    refusals = Table(
        "Refused in fuzzing",
        "Valid requests that drew a clear 4xx. These are limits, not faults.",
        ["provider", "needs", "answer"],
        [],
    )
    for provider, _, each in discoveries(run):
        if each.is_refusal:
            refusals.rows.append([provider.label, each.trigger, each.findings[0].message])
        else:
            rules = ", ".join(finding.rule for finding in each.findings)
            shrunk, files = (
                "fully" if each.is_minimal else "not fully",
                f"{FOLDER}/{each.stem(provider.name)}",
            )
            faults.rows.append([provider.label, rules, each.trigger, each.recurrence, shrunk, files])
    return [effort, faults, refusals]
