"""The verifier for one schema keyword, in a tool or in an output schema."""

from dataclasses import dataclass, field
from typing import TypedDict

from protoprobe.core.jsontext import Json, JsonObject, dumps, excerpt, is_json, loads
from protoprobe.core.reply import Finish
from protoprobe.core.request import Output
from protoprobe.core.schema import violations
from protoprobe.probing.asking import AskOptions
from protoprobe.probing.counting import schema_is_seen
from protoprobe.probing.outcomes import Inconclusive, Unsupported
from protoprobe.probing.prober import Prober, usable_calls
from protoprobe.probing.values import TRIVIAL, closed_object, dictation, record_tool

LENGTH = 96


@dataclass(frozen=True)
class Keyword:
    """An entry of fixtures/keywords.toml."""

    plain: JsonObject
    against: Json
    adds: JsonObject = field(default_factory=dict)
    becomes: JsonObject = field(default_factory=dict)
    root: JsonObject = field(default_factory=dict)
    means: JsonObject = field(default_factory=dict)

    def schema(self, *extra: JsonObject) -> JsonObject:
        value = self.becomes or self.plain | self.adds
        for more in extra:
            value = value | more
        return closed_object({"value": value}) | self.root

    @property
    def schema_without(self) -> JsonObject:
        return closed_object({"value": self.plain}) | self.root


def fight(provider: Prober, target: str, schema: JsonObject, value: Json, *, strict: bool = True) -> Json:
    """What comes back under `schema` when the prompt asks for `{"value": value}`. `target` is tool or output."""
    got = _answer(provider, target, schema, value, strict=strict)
    _fits(provider, got, schema)  # The rules judge it, but are silent where they could not.
    return got


def _answer(provider: Prober, target: str, schema: JsonObject, value: Json, *, strict: bool) -> Json:
    options = AskOptions(length=LENGTH) if strict else AskOptions(length=LENGTH, stream=False)
    if target == "tool":
        options["without"] = {"tools": [record_tool(TRIVIAL, strict=strict)]}
        _, reply = provider.elicit(dictation({"value": value}, schema, strict=strict), **options)
        return usable_calls(reply)[0].arguments
    options |= {"output": Output(schema, strict=strict), "without": {"output": Output(TRIVIAL)}}
    reply = provider.ask(
        f"Reply with a JSON object in which value = {dumps(value)}. Copy it exactly.", **options
    )
    provider.assume(
        reply.finish is Finish.STOP and is_json(reply.final_text), "the model did not finish its JSON"
    )
    return loads(reply.final_text)


def check_keyword(provider: Prober, target: str, name: str, keyword: Keyword) -> None:
    """Find out whether a keyword is enforced, ignored, dropped before the model, or refused."""
    provider.measures |= {"keyword": name, "target": target, "outcome": "not shown"}
    meaning = keyword.schema(keyword.means)
    try:
        got = fight(provider, target, keyword.schema(), keyword.against)
    except Unsupported:
        provider.measures["outcome"] = "refused"
        # With no strict mode nothing is enforced, but the model should still be shown the keyword.
        if target == "tool" and not provider.exchanges:
            provider.measures["outcome"] = "no strict mode"
            provider.require(not _is_dropped(provider, target, keyword), **_dropped(name))
        raise
    if not _fits(provider, got, meaning):
        provider.measures["outcome"] = "ignored"
        exchange = provider.last
        provider.require(not _is_dropped(provider, target, keyword), **_dropped(name))
        provider.require(
            provider.has_failed, received=excerpt(got), expected=f"a value that keeps {name}", about=exchange
        )
        return
    control = fight(provider, target, keyword.schema_without, keyword.against, strict=False)
    # The control must break this keyword and nothing else, or it is not the keyword that made the difference.
    if _fits(provider, control, meaning) or not _fits(provider, control, keyword.schema_without):
        if _is_dropped(provider, target, keyword):
            provider.warn(**_dropped(name))
        raise Inconclusive(f"the model would not break {name} even when it was free to")
    provider.measures["outcome"] = "enforced"


def _fits(provider: Prober, value: Json, schema: JsonObject) -> bool:
    """Validation can run out of time on a busy machine, which is no evidence either way."""
    broken = violations(value, schema)
    provider.assume(broken is not None, "the value could not be checked against the schema")
    return not broken


def _is_dropped(provider: Prober, target: str, keyword: Keyword) -> bool:
    """Only tools are shown to the model, and only what a keyword adds can be counted."""
    if target != "tool":
        return False
    untyped = closed_object({"value": {}}) | keyword.root
    without = untyped if keyword.becomes else keyword.schema_without
    if keyword.adds.keys() & keyword.plain.keys():
        return False
    is_dropped = schema_is_seen(provider, without, keyword.schema()) is False
    if is_dropped:
        provider.measures["outcome"] = "dropped"
    return is_dropped


class _Sides(TypedDict):
    received: str
    expected: str


def _dropped(name: str) -> _Sides:
    received = f"the same count of prompt tokens with {name} as without, so the model never sees it"
    return {"received": received, "expected": "the keyword passed on, or a 4xx"}
