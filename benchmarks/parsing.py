"""Time the parsers against json-repair, and on the inputs likeliest to take more than linear time.

`python -m benchmarks.parsing` prints every figure.
"""

import contextlib
import json
import time
from functools import partial
from importlib.metadata import version

import json_repair

from benchmarks.measuring import row
from protoprobe.parsing import MAX_LENGTH, ParseError, find_tool_calls, parse_json
from protoprobe.strategies import schema_of

DAMAGE = {
    "trailing comma": lambda value: json.dumps(value)[:-1] + ",}",
    "Python repr": repr,
    "fence and prose": lambda value: f"Here it is:\n```json\n{json.dumps(value)}\n```\nAnything else?",
    "missing commas": lambda value: json.dumps(value, separators=("\n", ": ")),
    "unescaped quotes": lambda value: json.dumps(value).replace('\\"', '"'),
}
# A start, and a piece to repeat after it.
HOSTILE = [
    *[
        ("", piece)
        for piece in ("[", "{", "{}", "[1] ", "[x ", "{x} ", '"', "'a ", "`", "``` ", "\n", " ", "}")
    ],
    *[
        ("", piece)
        for piece in ("<think>", "</think>", '</think>"', "{\n", "f(\n", "[f(a=1)]\n", '{"a": 1}\n')
    ],
    *[
        ("", piece)
        for piece in ("<tool_call>", "<tool_call>f ", "<function=", "[TOOL_CALLS]", "<tool_call>{}")
    ],
    *[
        ("", piece)
        for piece in ('{"a" x</think>', "<tool_call>f</tool_call>", "</think>```", "{/*\n", "{“a\n")
    ],
    *[('{"a": "', piece) for piece in ('x "y" ', '5" ', '1" /* ', "\\d", "\\", '("')],
    *[("[", piece) for piece in ("1,", "/**/", "/*", " ", "9", "[],")],
    *[("", piece) for piece in ("｛｝", "```x'a", "<function=f><x</think>")],
    ("<think>", ': "a'),
    *[
        ("<function=f><parameter=a>", piece)
        for piece in ("</parameter> x", " ", "</function> x", "<parameter=")
    ],
]
TOOLS = {"f": {"type": "object"}}


def seconds(function, budget=0.2):
    """CPU time of one call: the best of three batches, since a busy machine only ever adds."""
    best = float("inf")
    for _ in range(3):
        calls, start = 0, time.process_time()
        while (spent := time.process_time() - start) < budget / 3 or not calls:
            for _ in range(1 + calls // 10):
                with contextlib.suppress(ParseError):
                    function()
                calls += 1
        best = min(best, spent / calls)
    return best


def order(lines):
    line = {"sku": "KX-2210", "note": 'the "large" one', "count": 12, "price": 19.5, "gift": False}
    return {"customer": "Ines Duarte", "lines": [line] * lines}


def against_json_repair():
    print(f"| Damage | Bytes | parse_json | with a schema | json-repair {version('json-repair')} | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    schema = schema_of(order(1))
    for value in (order(2), order(11_000)):
        for name, damage in DAMAGE.items():
            text = damage(value)
            assert parse_json(text).value == parse_json(text, schema).value == value
            ours, checked, theirs = (
                seconds(partial(parse, text)) * 1000
                for parse in (parse_json, partial(parse_json, schema=schema), json_repair.loads)
            )
            times = " | ".join(
                f"{each:.3g} ms" if each < 100 else f"{each:.0f} ms" for each in (ours, checked, theirs)
            )
            print(f"| {name} | {len(text):,} | {times} | {theirs / ours:.1f} |")


def hostile_rows():
    for name, parse in (
        ("parse_json", parse_json),
        ("find_tool_calls", partial(find_tool_calls, tools=TOOLS)),
    ):
        figures = []
        for start, piece in HOSTILE:
            small, large = (
                seconds(partial(parse, start + piece * (size // len(piece)) + " f{"), budget=0.01)
                for size in (10_000, 100_000)
            )
            figures.append((large / small, large * 1000))
        growth, slowest = map(max, zip(*figures, strict=True))
        work = f"`{name}` on {len(figures)} hostile shapes, from 10 kB to 100 kB"
        words = f"at worst {growth:.0f}× the time, and {slowest:.0f} ms"
        yield row(work, words, target="linear (10×), not quadratic (100×)", met=growth < 50)


def rows(folder, options):
    for value in (order(2), order(1_100)):
        texts = [damage(value) for damage in DAMAGE.values()]
        ours, theirs = (
            sum(seconds(partial(parse, text)) for text in texts) * 1000 / len(texts)
            for parse in (parse_json, json_repair.loads)
        )
        work = f"`parse_json` on {len(texts[0]):,} bytes, the mean of {len(texts)} kinds of damage"
        yield row(
            work,
            f"{ours:.3g} ms, {theirs / ours:.1f}×",
            f"json-repair {version('json-repair')}: {theirs:.3g} ms",
        )
    yield from hostile_rows()


def cheap_paths():
    prose = "The tide turns at noon (see the table), so we should leave by ten.\n" * 30
    for name, function in {
        "find_tool_calls on 2 kB of prose": partial(find_tool_calls, prose, {"tide_table": {}}),
        "refusing a text that is too long": partial(parse_json, "[" * (MAX_LENGTH + 1)),
        "refusing 1 MB of opening brackets": partial(parse_json, "[" * 1_000_000),
    }.items():
        print(f"{name}: {seconds(function) * 1e6:.0f} µs")


if __name__ == "__main__":
    against_json_repair()
    print("", *hostile_rows(), "", sep="\n")
    cheap_paths()
