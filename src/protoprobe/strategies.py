"""Hypothesis strategies for what models do to JSON, and `fuzz_parser`, which tries them on a parser."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.parsing.results import same
from protoprobe.parsing.validation import TYPE_NAMES

__all__ = [
    "DAMAGE",
    "Sample",
    "cut_json",
    "damaged_json",
    "fuzz_parser",
    "json_objects",
    "json_values",
    "noise",
    "schema_of",
    "valid_json",
]

# Pieces that mean something to a parser, and so are the likeliest to confuse one from inside a string.
_SYNTAX = [
    *"{}[](),:;=\"'`\\/#<>“”，： \n\t",
    *["//", "/*", "*/", "```", "```json\n", "...", '{"a": ', '", "', '"}', "\\n", "\\u00e9", "\\ud83d"],
    *["true", "None", "null", "12", "-0.5e3", "a", "two words", "天气", "🚀", "<think>", "</think>"],
]
_MARKUP = [
    *["<tool_call>", "</tool_call>", "[TOOL_CALLS]", "[ARGS]", "<function=a>", "</function>", "call:a", "a("],
    *["<parameter=a>", "</parameter>", "<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>", '<|"|>'],
    *["<|python_tag|>", '{"name": "a", "arguments": ', '<｜DSML｜invoke name="a">', "<|tool_call>"],
]
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\w.+-]+|\s+|.', re.DOTALL)


@dataclass(frozen=True)
class Sample:
    text: str
    value: Json
    """What the writer of `text` meant. A parser must return this or refuse."""
    damage: tuple[str, ...] = ()

    @property
    def schema(self) -> JsonObject:
        return schema_of(self.value)


def _strings() -> st.SearchStrategy[str]:
    return st.lists(st.sampled_from(_SYNTAX), max_size=5).map("".join) | st.text(max_size=8)


def _keys() -> st.SearchStrategy[str]:
    return st.sampled_from(["a", "city", "day_count", "is_open", "名字"]) | _strings()


def json_values() -> st.SearchStrategy[Json]:
    """Any JSON value, with strings full of brackets, quotes, backslashes and markers."""
    scalars = st.one_of(
        _strings(), st.integers(), st.booleans(), st.none(), st.floats(allow_nan=False, allow_infinity=False)
    )
    return st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_keys(), inner, max_size=3),
        max_leaves=5,
    )


def json_objects() -> st.SearchStrategy[JsonObject]:
    """Objects with at least one member, such as a tool's arguments."""
    return st.dictionaries(_keys(), json_values(), min_size=1, max_size=4)


def schema_of(value: Json) -> JsonObject:
    """A schema that fixes the keys and types of `value`, and nothing else about it."""
    schema: JsonObject = {"type": TYPE_NAMES[type(value)]}
    if isinstance(value, dict):
        properties = {key: schema_of(item) for key, item in value.items()}
        schema |= {"properties": properties, "required": list(value), "additionalProperties": False}
    elif isinstance(value, list) and value:
        schema["items"] = {"anyOf": [schema_of(item) for item in value]}
    return schema


def valid_json(values: st.SearchStrategy[Json] | None = None) -> st.SearchStrategy[Sample]:
    """`values`, objects by default, as valid JSON in several layouts."""

    def write(value: Json, indent: int | None, escaped: bool) -> Sample:
        return Sample(json.dumps(value, indent=indent, ensure_ascii=escaped), value)

    values = json_objects() if values is None else values
    return st.builds(write, values, st.sampled_from([None, 2]), st.booleans())


def _swap(replacements: dict[str, str]) -> Callable[[str], str]:
    return _each_token(lambda token: replacements.get(token, token))


def _each_token(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: "".join(map(change, _TOKEN.findall(text)))


def _each_string(change: Callable[[str], str]) -> Callable[[str], str]:
    return _each_token(lambda token: change(token) if token.startswith('"') else token)


def _each_key_or_other(change: Callable[[str], str], keys: bool) -> Callable[[str], str]:
    def apply(text: str) -> str:
        tokens = [*_TOKEN.findall(text), ""]
        return "".join(
            change(token) if (after == ":") == keys else token for token, after in pairwise(tokens)
        )

    return apply


def _unquote(token: str) -> str:
    return token[1:-1] if token.isascii() and token[1:-1].isidentifier() else token


def _raw_newlines(token: str) -> str:
    return re.sub(r"\\.", lambda escape: "\n" if escape[0] == "\\n" else escape[0], token)


_IN_THE_VALUE: dict[str, Callable[[str], str]] = {
    "trailing-comma": lambda text: f"{text[:-1].rstrip()},{text[-1]}",
    "single-quotes": _each_string(lambda token: repr(json.loads(token))),
    "curly-quotes": _each_string(lambda token: token if set("“”") & set(token) else f"“{token[1:-1]}”"),
    "python-literals": _swap({"true": "True", "false": "False", "null": "None"}),
    "unquoted-keys": _each_key_or_other(_unquote, keys=True),
    "line-comments": _swap({",": ", // as asked\n"}),
    "block-comments": _swap({":": ": /* see [1] */"}),
    "missing-commas": _swap({",": "\n"}),
    "full-width-punctuation": _swap({",": "，", ":": "："}),
    "raw-newlines": _each_key_or_other(_raw_newlines, keys=False),
    "escaped-apostrophes": _each_string(lambda token: token.replace("'", "\\'")),
    "extra-closing-bracket": lambda text: text + text[-1],
    "repeated": lambda text: text + text,
    "empty-object-first": lambda text: "{}" + text,
}
_ROUND_THE_VALUE: dict[str, Callable[[str], str]] = {
    "fence": lambda text: f"```json\n{text}\n```",
    "unclosed-fence": lambda text: f"```\n{text}",
    "prose": lambda text: f"As [2] suggests, I've filled in {{city}}:\n{text}\nIs that all?",
    "reasoning": lambda text: f'<think>Perhaps {{"draft": 1}}.</think>\n{text}',
    "reasoning-with-no-opener": lambda text: f'Perhaps {{"draft": 1}}.\n</think>\n{text}',
    "byte-order-mark": lambda text: "\ufeff" + text,
}
DAMAGE = (*_IN_THE_VALUE, *_ROUND_THE_VALUE)
"""The names that `Sample.damage` can hold, besides "cut"."""


@st.composite
def damaged_json(draw: st.DrawFn, values: st.SearchStrategy[JsonObject] | None = None) -> Sample:
    """Non-empty objects with damage that loses nothing: to the syntax, round it, or both."""
    sample = draw(valid_json(values))
    for table in (_IN_THE_VALUE, _ROUND_THE_VALUE):
        if name := draw(st.sampled_from([None, *table])):
            sample = Sample(table[name](sample.text), sample.value, (*sample.damage, name))
    return sample


@st.composite
def cut_json(draw: st.DrawFn, values: st.SearchStrategy[JsonObject] | None = None) -> Sample:
    """Objects that stop early, as at a token limit. `value` is the whole object."""
    sample = draw(valid_json(values))
    return replace(sample, text=sample.text[: draw(st.integers(0, len(sample.text) - 1))], damage=("cut",))


def noise() -> st.SearchStrategy[str]:
    """Text with no meaning, made mostly of JSON's and tool-call markup's own pieces."""
    return st.lists(st.sampled_from(_SYNTAX + _MARKUP), max_size=25).map("".join) | st.text()


def fuzz_parser(
    parse: Callable[[str], Json],
    refusals: type[Exception] | tuple[type[Exception], ...] = ValueError,
    values: st.SearchStrategy[JsonObject] | None = None,
    examples: int | None = None,
) -> None:
    """Raise AssertionError, with a small example, if `parse` crashes, rejects valid JSON or invents a value.

    `parse` returns the value, or refuses by raising one of `refusals`. `values` are the non-empty objects to
    write and damage. `examples` overrides the number that the active hypothesis profile sets.
    """

    @settings(
        max_examples=examples or settings().max_examples,
        deadline=None,
        report_multiple_bugs=False,
        phases=[Phase.reuse, Phase.generate, Phase.shrink],
    )
    @given(st.one_of(valid_json(values), damaged_json(values), cut_json(values), noise()))
    def check(sample: Sample | str) -> None:
        text = sample if isinstance(sample, str) else sample.text
        try:
            value = parse(text)
        except refusals as refusal:
            if isinstance(sample, Sample) and not sample.damage:
                raise AssertionError(f"refused valid JSON: {text!r}") from refusal
            return
        except Exception as crash:
            raise AssertionError(f"crashed with {crash!r} on {text!r}") from crash
        if isinstance(sample, Sample) and not same(value, sample.value):
            raise AssertionError(f"invented {value!r} from {text!r}, which meant {sample.value!r}")

    check()
