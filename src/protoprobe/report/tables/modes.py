"""The three ways to ask for a value, side by side, and the order agent."""

from collections import defaultdict
from dataclasses import dataclass

from protoprobe.core.findings import Verdict
from protoprobe.gate.statistics import describe_rate, interval
from protoprobe.report.tables import Table
from protoprobe.runs.model import Result, Run
from protoprobe.runs.rates import Rate, totals

MODES = ("plain", "tool", "native")
STAGES = ("right as sent", "right after parsing", "right after self-repair")
AGENT_STAGES = ("order tools all used", "order answered", "order recorded")
# A success rate that is surely above this is good enough to choose by cost.
RELIABLE = 0.8
# One that is surely below this is no use, however it compares.
HOPELESS = 0.5


@dataclass(frozen=True)
class Measured:
    """One probe's result, summed over its repeats."""

    result: Result

    def rate(self, name: str) -> Rate:
        return totals([self.result.rates]).get(name, Rate())

    def label(self, name: str) -> str:
        return str(self.result.measures.get(name, ""))

    def total(self, name: str) -> float:
        amounts = (trial.measures.get(name, 0) for trial in self.result.trials)
        return sum(amount for amount in amounts if not isinstance(amount, str))

    @property
    def has_usage(self) -> bool:
        return 0 < self.total("requests") == self.total("requests_with_usage")

    def cells(self, names: tuple[str, ...]) -> list[str]:
        """The verdict, each named rate, and the time and tokens for one case."""
        rates = [describe_rate(rate) if rate.trials else "-" for rate in map(self.rate, names)]
        cases = self.rate(names[0]).trials
        if not cases:
            return [self.result.verdict.value, *rates, "-", "-"]
        tokens = f"{self.total('input_tokens') / cases:.0f} / {self.total('output_tokens') / cases:.0f}"
        seconds = f"{self.total('seconds') / cases:.2f}"
        return [self.result.verdict.value, *rates, seconds, tokens if self.has_usage else "-"]


COST_COLUMNS = ["seconds", "tokens in / out"]


def tables(run: Run) -> list[Table]:
    found, advice, orders = [], [], []
    for provider in run.providers:
        results = [Measured(result) for result in run.results_of(provider.name)]
        tasks = _by_task(results)
        found.append(_comparison(provider.label, tasks))
        advice += [[provider.label, task, advise(modes)] for task, modes in tasks.items()]
        orders += [
            [provider.label, each.result.probe, *each.cells(AGENT_STAGES)]
            for each in results
            if each.result.name == "agent.order_is_taken"
        ]
    advice_note = (
        "A mode is ruled out when its 95% interval, after self-repair, lies wholly below another's. "
        "--probe-repeat draws more cases."
    )
    order_note = "Three tools in a loop, an answer, and the record as structured output. Costs are per order."
    order_columns = ["provider", "probe", "verdict", "used every tool", "answered", "right record"]
    return [
        *found,
        Table("Which mode to use", advice_note, ["provider", "task", "advice"], advice),
        Table("Order agent", order_note, [*order_columns, *COST_COLUMNS], orders),
    ]


def advise(modes: dict[str, Measured]) -> str:
    """What the intervals support, and no more."""
    rates = {mode: rate for mode, each in modes.items() if (rate := each.rate(STAGES[-1])).trials}
    faulty = [mode for mode, each in modes.items() if each.result.verdict is Verdict.FAIL]
    sound = {mode: interval(rate) for mode, rate in rates.items() if mode not in faulty}
    warning = f" The server broke a rule in {' and '.join(faulty)} mode." if faulty else ""
    if not sound:
        return f"No mode can be recommended.{warning}" if faulty else "No mode was measured."
    floor = max(low for low, _ in sound.values())
    contenders = [mode for mode, (_, high) in sound.items() if high >= floor]
    reliable = [mode for mode in contenders if sound[mode][0] >= RELIABLE]
    if all(high < HOPELESS for _, high in sound.values()):
        verdict = f"Right less than {HOPELESS:.0%} of the time in {' and '.join(sound)} mode."
    elif len(contenders) == 1 < len(sound):
        verdict = f"Use {contenders[0]}: it is right most often."
    elif reliable:
        verdict = _by_cost({mode: modes[mode] for mode in reliable})
    else:
        size = min(rates[mode].trials for mode in contenders)
        beaten = [mode for mode in sound if mode not in contenders]
        avoid = f"Avoid {' and '.join(beaten)}. " if beaten else ""
        verdict = f"{avoid}The sample is too small to say which to use ({size} cases a mode)."
    return verdict + warning


def _by_cost(reliable: dict[str, Measured]) -> str:
    def tokens(mode: str) -> float:
        each = reliable[mode]
        return (each.total("input_tokens") + each.total("output_tokens")) / each.rate(STAGES[-1]).trials

    enough = f"right at least {RELIABLE:.0%} of the time"
    if len(reliable) > 1 and all(each.has_usage for each in reliable.values()):
        return f"Use {min(reliable, key=tokens)}: it takes the fewest tokens of the modes that are {enough}."
    return f"Use {' or '.join(reliable)}: {enough}."


def _by_task(results: list[Measured]) -> dict[str, dict[str, Measured]]:
    """In a fixed order, since results arrive in any order under pytest-xdist."""
    tasks: defaultdict[str, dict[str, Measured]] = defaultdict(dict)
    measured = [each for each in results if each.result.area == "modes" and each.label("mode") in MODES]
    for each in sorted(measured, key=lambda each: (each.label("task"), MODES.index(each.label("mode")))):
        tasks[each.label("task")][each.label("mode")] = each
    return tasks


def _comparison(provider: str, tasks: dict[str, dict[str, Measured]]) -> Table:
    return Table(
        f"Three ways to ask {provider}",
        "Cases with the right value, with 95% intervals; each stage includes the one before. "
        "Costs are means for one case, with any self-repair turn.",
        ["task", "mode", "verdict", "as sent", "after parsing", "after self-repair", *COST_COLUMNS],
        [[task, mode, *each.cells(STAGES)] for task, modes in tasks.items() for mode, each in modes.items()],
    )
