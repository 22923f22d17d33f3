"""`protoprobe matrix`: which rule or probe catches each fault, on each dialect."""

import argparse
from collections import Counter

from protoprobe.core.behaviour import Kind
from protoprobe.dialects import DIALECTS
from protoprobe.matrix.cells import Cell
from protoprobe.matrix.grid import probes_that_never_failed, rows, rules_that_never_fired
from protoprobe.reference.behaviours import all_behaviours, behaviours_named


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="protoprobe matrix", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FAULT", help="only these (default: all)")
    parser.add_argument(
        "--kind", action="append", choices=[kind.value for kind in Kind], help="only this kind"
    )
    parser.add_argument("--dialect", action="append", choices=DIALECTS, help="only this dialect")
    options = parser.parse_args(arguments)
    chosen = behaviours_named(",".join(options.names)) or all_behaviours()
    chosen = [each for each in chosen if each.kind in (options.kind or Kind)]
    chosen.sort(key=lambda each: (list(Kind).index(each.kind), each.name))
    names, dialects = list(dict.fromkeys(each.name for each in chosen)), options.dialect or list(DIALECTS)

    print(_line("", "", dialects, "shown by"))
    cells: list[Cell] = []
    for name, row in zip(names, rows(names, dialects), strict=True):
        if row:
            outcomes = {cell.dialect: cell.outcome for cell in row}
            same = [each for each in chosen if each.name == name]
            shown_by = ", ".join(dict.fromkeys(each.shown_by for each in same if each.shown_by))
            print(_line(name, same[0].kind, [outcomes.get(d, "-") for d in dialects], shown_by), flush=True)
            cells += row

    problems = [f"{c.name} on {c.dialect}: {c.outcome}: {c.detail}" for c in cells if not c.is_right]
    if not (options.names or options.kind or options.dialect):
        problems += [f"the rule {rule} never fired" for rule in rules_that_never_fired(cells)]
        problems += [f"the probe {probe} never failed" for probe in probes_that_never_failed()]
    tally = ", ".join(
        f"{number} {outcome}" for outcome, number in Counter(c.outcome for c in cells).most_common()
    )
    print("", *problems, f"{len(cells)} cells: {tally}", sep="\n")
    return 1 if problems or not cells else 0


def _line(name: str, kind: str, outcomes: list[str], shown_by: str) -> str:
    return f"{name:<48}{kind:<7}{''.join(f'{outcome:<17}' for outcome in outcomes)}{shown_by}".rstrip()
