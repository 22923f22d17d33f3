"""A check as text, as JSON Lines and as the HTML report."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import msgspec

from protoprobe.core.findings import Level, Verdict
from protoprobe.core.jsontext import Json, loads
from protoprobe.core.reading import Reading
from protoprobe.core.request import Call
from protoprobe.recordings.tally import Breach, ProviderTally, Tally
from protoprobe.runs.conclusion import Conclusion, Status
from protoprobe.runs.model import FORMAT, ProviderInfo, Result, Run

_REST = "(not judged)"
# ASCII only, so that no terminal and no line splitter finds anything to act on.
_encode = json.JSONEncoder(allow_nan=False).encode


def json_line(place: str, seen: Reading) -> str:
    exchange, reply = seen.exchange, seen.reply
    calls = [{"id": call.id, "name": call.name, "arguments": _arguments(call)} for call in reply.tool_calls]
    line = {
        "id": exchange.id,
        "place": place,
        "provider": exchange.provider,
        "dialect": exchange.dialect,
        "status": exchange.status,
        "findings": msgspec.to_builtins(reply.findings),
        "reply": {"text": reply.text, "tool_calls": calls, "finish": reply.finish, "error": reply.error},
    }
    try:
        return _encode(line)
    except (ValueError, RecursionError):  # 1e999 is JSON, but the infinity that it decodes to is not.
        for shown, call in zip(calls, reply.tool_calls, strict=True):
            shown["arguments"] = call.raw
        return _encode(line)


def _arguments(call: Call) -> Json:
    try:
        return loads(call.raw) if call.arguments is None else call.arguments
    except ValueError:
        return call.raw


def summary_lines(tally: Tally) -> Iterator[str]:
    for provider in tally.ranked():
        yield f"{provider.name} ({provider.dialect}): {provider.conclusion.sentence}"
        for breach in provider.ranked():
            example = breach.example
            yield f"  {example.level:<7} {example.rule}: {provider.rate(breach.count)}"
            details = [example.requirement, example.breaks] if example.level is Level.ERROR else []
            for line in filter(None, (" ".join(details), example.message, f"at {_whereabouts(breach)}")):
                yield f"          {line}"
        yield ""
    for gap, count in tally.gaps.items():
        first = tally.first_gaps[gap]
        yield f"not judged: {count:,} {gap}, first at {first.place}: {first.reason}"


def _whereabouts(breach: Breach) -> str:
    example = breach.example
    id = f", id {example.exchange}" if example.exchange != breach.place else ""
    return breach.place + id + ("" if example.event is None else f", event {example.event}")


def html_page(tally: Tally) -> str:
    """A row for each broken rule, with its example. Examples go by their places, since ids may repeat."""
    from importlib.metadata import version  # Both are slow to import.

    from protoprobe.report.html import render_html

    started = datetime.now().astimezone().isoformat(timespec="seconds")
    run = Run(format=FORMAT, results=[], started=started, version=version("protoprobe"))
    examples, conclusions, dialects_of = {}, {}, Counter(name for name, _ in tally.providers)
    for provider in tally.ranked():
        name = provider.name if dialects_of[provider.name] == 1 else f"{provider.name} ({provider.dialect})"
        conclusions[name] = provider.conclusion
        run.providers.append(ProviderInfo(name=name, dialect=provider.dialect, requests=provider.judged))
        run.results += _rows(provider, name)
        for breach in provider.ranked():
            if breach.exchange:
                examples[breach.place] = replace(breach.exchange, id=breach.place, provider=name)
    if doubts := tally.doubts:
        firsts = (
            f"{first.gap} first at {first.place}: {first.reason}" for first in tally.first_gaps.values()
        )
        conclusions[_REST] = Conclusion(Status.NOT_VERIFIED, "; ".join([", ".join(doubts), *firsts]))
        run.providers.append(ProviderInfo(name=_REST))
    return render_html(run, examples.values(), conclusions)


def _rows(provider: ProviderTally, name: str) -> Iterator[Result]:
    for breach in provider.ranked():
        example, rate = breach.example, provider.rate(breach.count)
        message = f"in {rate} exchanges, first at {_whereabouts(breach)}: {example.message}"
        yield Result(
            probe=example.rule,
            provider=name,
            verdict=Verdict.FAIL if example.level is Level.ERROR else Verdict.PASS,
            findings=[msgspec.structs.replace(example, message=message, exchange=breach.place)],
            area=f"{example.level}s",
            requirement=example.requirement,
            exchanges=[breach.place],
            measures={"exchanges": rate},
        )
    if sound := provider.judged - provider.faulty:
        yield Result(
            probe="exchanges_with_no_error",
            provider=name,
            verdict=Verdict.PASS,
            findings=[],
            area="the rest",
            requirement="These exchanges break no rule of the level error.",
            measures={"exchanges": provider.rate(sound)},
        )
