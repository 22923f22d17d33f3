"""Will my client survive? What real client libraries made of each provider's responses."""

from collections.abc import Iterator

from protoprobe.core.findings import Finding
from protoprobe.report.tables import Table
from protoprobe.runs.clients import Fate, Survival, Trouble, key_of
from protoprobe.runs.conclusion import counted
from protoprobe.runs.model import ProviderInfo, Result, Run

MOST_IN_THE_TERMINAL = 3


def tables(run: Run) -> list[Table]:
    everyone = [(provider, each) for provider in run.providers for each in provider.clients or ()]
    # Runs that are put side by side may have been fed to different versions.
    rows = dict.fromkeys((each.client, each.version) for _, each in everyone)
    return [
        Table(
            "Will my client survive?",
            "Each library was fed the recorded responses. Same: it returned what protoprobe read, which may "
            "still have a finding. Silently different: it returned something else, or passed on a broken reply "
            "as a whole one. An exception for a token limit, a filter or a provider's error is by design.",
            ["Client", "Version", *(provider.label for provider in run.providers)],
            [[*row, *(_cell(provider, *row) for provider in run.providers)] for row in rows],
        ),
        Table(
            "What went wrong in clients",
            "One example of each kind, with the gravest findings on the same responses.",
            ["Provider", "Client", "Outcome", "Example", "Findings", "Exchange"],
            [
                [provider.label, each.client, *_trouble_cells(trouble)]
                for provider, each in everyone
                for trouble in each.troubles
            ],
        ),
    ]


def lines(provider: ProviderInfo) -> Iterator[str]:
    """One provider's part of the tables, for the terminal."""
    if provider.clients == []:
        yield f"clients: there is none for the {provider.dialect or 'unknown'} dialect"
    for each in provider.clients or ():
        yield f"client {each.client}{f' ({each.version})' * bool(each.version)}: {_summary(each)}"
        yield from (f"  {t.outcome} [{_rules(t)}]" for t in each.troubles[:MOST_IN_THE_TERMINAL])
        if each.troubles[MOST_IN_THE_TERMINAL:]:
            yield f"  and {counted(len(each.troubles) - MOST_IN_THE_TERMINAL, 'more kind')} in the report"


def facts(finding: Finding, result: Result) -> dict[str, str]:
    """What each client made of the exchange that the finding cites."""
    outcomes = result.clients.get(key_of(finding), {})
    return {f"In {client}": str(outcome) for client, outcome in outcomes.items()}


def _cell(provider: ProviderInfo, client: str, version: str) -> str:
    if provider.clients is None:
        return "not run"
    own = (each for each in provider.clients if (each.client, each.version) == (client, version))
    return next(map(_summary, own), "-")


def _summary(each: Survival) -> str:
    """It starts with the worst news, which gives the cell its sign."""
    parts = [f"{fate} in {each.fates[fate]:,}" for fate in Fate if each.fates.get(fate)]
    if parts:
        parts[0] += f" of {each.fed:,}"
    if each.fed and each.recorded > each.fed:
        parts.append(f"{each.recorded - each.fed:,} more not fed")
    if doubt := each.gap or ("" if each.troubles or each.fates.get(Fate.SAME) else "no answer to compare"):
        parts.insert(len(parts) if each.troubles else 0, f"not verified: {doubt}")
    return "; ".join(parts)


def _trouble_cells(trouble: Trouble) -> list[str]:
    outcome = trouble.outcome
    return [f"{outcome.fate} in {trouble.count:,}", outcome.detail, _rules(trouble), trouble.exchange]


def _rules(trouble: Trouble) -> str:
    return ", ".join(trouble.rules) or "no finding"
