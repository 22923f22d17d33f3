"""`protoprobe list`: the probes, rules, providers and faults that there are."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from protoprobe.core.errors import UsageError
from protoprobe.core.suggest import did_you_mean
from protoprobe.core.terminal import printable

Rows = Iterator[list[str]]


# Each imports only what it lists: collecting the probes takes far longer than the rest.
def probes() -> Rows:
    from protoprobe.plugin.suite import built_in_suite

    yield ["probe", "cases", "requirement"]
    cases: dict[tuple[str, str], set[str]] = {}
    for probe, _ in built_in_suite("fuzz or measure or not fuzz"):  # Naming the opt-in ones lets them in.
        cases.setdefault((probe.name, probe.requirement), set()).add(probe.parameters)
    yield from ([name, str(len(parameters)), text] for (name, text), parameters in cases.items())


def rules() -> Rows:
    from protoprobe.rules import RULES

    yield ["rule", "level", "dialects", "requirement", "what it breaks"]
    for rule in sorted(RULES.values(), key=lambda rule: (sorted(rule.dialects or ()), rule.id)):
        yield [rule.id, rule.level, ", ".join(rule.dialects or ["all"]), rule.requirement, rule.breaks]


def providers() -> Rows:
    from protoprobe.config.files import dialects_in, load_provider, provider_files
    from protoprobe.dialects import DIALECTS

    yield ["provider", "key", "dialects"]
    yield ["reference", "none: it is simulated", ", ".join(DIALECTS)]
    for name, path in sorted(provider_files(Path("providers")).items()):
        yield [name, load_provider(path).key_env or "none", ", ".join(dialects_in(path))]


def faults() -> Rows:
    from protoprobe.reference.behaviours import all_behaviours

    yield ["name", "kind", "dialects", "description"]
    for each in sorted(all_behaviours(), key=lambda each: (each.kind, each.name)):
        if each.description:
            yield [each.name, each.kind, ", ".join(each.dialects or ["all"]), each.description]


LISTS = {listing.__name__: listing for listing in (probes, rules, providers, faults)}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="protoprobe list", description=__doc__)
    parser.add_argument("lists", nargs="*", metavar="WHAT", help=f"{', '.join(LISTS)} (default: all)")
    parser.add_argument("--markdown", action="store_true", help="as Markdown tables")
    options = parser.parse_args(arguments)
    for name in options.lists:
        if name not in LISTS:
            raise UsageError(f"there is no list of {name!r}. {did_you_mean(name, LISTS)}")
    render = as_markdown if options.markdown else as_columns
    print("\n\n".join(render(list(LISTS[name]())) for name in options.lists or LISTS))
    return 0


def as_columns(rows: list[list[str]]) -> str:
    widths = [min(48, max(map(len, column))) for column in zip(*rows, strict=True)]
    return "\n".join(printable("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows)


def as_markdown(rows: list[list[str]]) -> str:
    header, *body = rows
    lines = [header, ["---"] * len(header), *([f"`{name}`", *rest] for name, *rest in body)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
