"""A user's own tools and requests."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from protoprobe.core.findings import Verdict
from protoprobe.gate.statistics import describe_rate
from protoprobe.report.tables import Table
from protoprobe.runs import workload as stored
from protoprobe.runs.model import Result, Run
from protoprobe.runs.rates import Rate
from protoprobe.runs.workload import Outcome

_WITHOUT_AN_ANSWER = {
    Outcome.REFUSED: "refused",
    Outcome.FAILED: "failed",
    Outcome.INEXPRESSIBLE: "not expressible",
    Outcome.UNANSWERED: "not answered",
}
_NOT_RUN = "not run"
# The first that any variant has speaks for them all.
_WORDS = {
    Verdict.FAIL: "no",
    Verdict.UNREACHABLE: "not reached",
    Verdict.UNSUPPORTED: "no",
    Verdict.PASS: "yes",
    Verdict.INCONCLUSIVE: "not shown",
}


def tables(run: Run) -> list[Table]:
    by_provider = {provider.label: run.results_of(provider.name) for provider in run.providers}
    return [
        Table(
            "Your tools",
            "A call is not shown where the model made no valid call, which is no fault of the server. "
            "A cause is found by sending the tool with parts left out.",
            ["Provider", "Tool", "Accepted", "Called with valid arguments", "Cause of refusal"],
            [[label, *row] for label, results in by_provider.items() for row in _tool_rows(results)],
        ),
        Table(
            "Your requests",
            "Schema accuracy is the share of responses with calls in which every call names a declared tool "
            "and has valid arguments. Intervals are 95%.",
            ["Provider", "Requests", "Responses that call", "Schema accuracy", "Without an answer"],
            [[label, *row] for label, results in by_provider.items() if (row := _request_row(results))],
        ),
    ]


def lines(results: list[Result]) -> Iterator[str]:
    """One provider's part of the tables, for the terminal."""
    if tools := list(_tool_rows(results)):
        alone = [row for row in tools if row[2]]
        counts = []
        for column, what in ((1, "accepted"), (2, "called with valid arguments")):
            if tried := [row[column] for row in alone if row[column] != _NOT_RUN]:
                counts.append(f"{tried.count('yes')} of {len(tried)} {what}")
        yield f"your tools: {', '.join(counts) or 'tried only as a whole list'}"
        yield from (f"  {name} is refused: {cause}" for name, _, _, cause in tools if cause)
    if row := _request_row(results):
        requests, calls, accuracy, missing = row
        yield f"your requests: {requests}; without an answer: {missing}"
        yield f"  responses that call: {calls}; schema accuracy: {accuracy}"


def _tool_rows(results: list[Result]) -> Iterator[list[str]]:
    by_tool: defaultdict[str, list[Result]] = defaultdict(list)
    for result in results:
        if result.area == stored.TOOLS_AREA:
            by_tool[str(result.measures.get(stored.TOOL, ""))].append(result)
    for tool, own in sorted(by_tool.items(), key=lambda item: not item[0]):
        calls = [result for result in own if result.name.endswith(".callable")]
        offers = [result for result in own if not result.name.endswith(".callable")]
        causes = dict.fromkeys(str(r.measures[stored.CAUSE]) for r in offers if stored.CAUSE in r.measures)
        # A fault in the reply fails the probe too, but the tool was accepted.
        accepted = "no" if causes else "yes" if _word(offers) == "no" else _word(offers)
        yield [tool or "the whole list", accepted, _word(calls) if tool else "", "; ".join(causes)]


def _word(results: list[Result]) -> str:
    verdicts = {result.verdict for result in results}
    return next((word for verdict, word in _WORDS.items() if verdict in verdicts), _NOT_RUN)


def _request_row(results: list[Result]) -> list[str] | None:
    if not (result := stored.replay_of(results)):
        return None
    counts = Counter("".join(stored.outcomes_of(result)))
    calls, answers = (sum(counts[letter] for letter in letters) for letters in (stored.CALLS, stored.ANSWERS))
    missing = [
        f"{counts[outcome]:,} {words}" for outcome, words in _WITHOUT_AN_ANSWER.items() if counts[outcome]
    ]
    resumed = sum(float(trial.measures.get(stored.RESUMED, 0)) for trial in result.trials)
    unjudged = counts[Outcome.UNJUDGED_CALL]
    return [
        f"{counts.total():,}" + (f" ({resumed:,.0f} answered before an interruption)" if resumed else ""),
        _rate(Rate(calls, answers)),
        _rate(stored.schema_accuracy(counts))
        + (f"; {unjudged:,} with no valid schema to go by" if unjudged else ""),
        ", ".join(missing) or "none",
    ]


def _rate(rate: Rate) -> str:
    return describe_rate(rate) if rate.trials else "none to count"
