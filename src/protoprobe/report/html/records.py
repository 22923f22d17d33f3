"""A cell and an exchange as the page's script shows them."""

from collections.abc import Collection, Mapping

from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Finding
from protoprobe.core.jsontext import JsonObject, dumps
from protoprobe.core.reading import Body
from protoprobe.core.reply import Reply
from protoprobe.dialects import DIALECTS
from protoprobe.dialects.framing import DONE
from protoprobe.report.clipping import clip
from protoprobe.report.entries import KIND_TONES, QUOTED, facts_of
from protoprobe.report.html.cells import Cell
from protoprobe.report.html.plots import duration
from protoprobe.report.marks import SIGNS, Tone, tone_of
from protoprobe.runs.curl import curl_line
from protoprobe.runs.model import Result

MAX_BODY, MAX_EVENT, MAX_TEXT, MAX_ITEMS = 100_000, 4000, 2000, 40
# A long stream keeps this many events at each end, and this many on each side of one that has a finding.
AT_EACH_END, AROUND_A_FINDING = 60, 10


def cell_record(cell: Cell, exchanges: list[str], keys: Mapping[str, str]) -> JsonObject:
    result = cell.result
    badges = [_badge(cell.tone, cell.words)]
    if cell.change:
        badges.append(_badge(KIND_TONES.get(cell.change, Tone.WARN), cell.change))
    trials = ", ".join(f"{count} {verdict}" for verdict, count in result.tally.items())
    return {
        "probe": clip(result.probe, MAX_TEXT),
        "requirement": clip(result.requirement, MAX_TEXT),
        "badges": badges,
        "trials": f"Of {len(result.repeats)} trials: {trials}." if result.repeats else "",
        "reason": clip(result.reason, MAX_TEXT),
        "findings": [_finding(finding, result) for finding in result.findings[:MAX_ITEMS]],
        "measures": _pairs(result.measures),
        "exchanges": [{"id": clip(id, MAX_TEXT), "key": keys.get(id)} for id in exchanges],
        "sent": len(result.exchanges),
    }


def exchange_record(exchange: Exchange, is_telling: bool, cited: Collection[int]) -> JsonObject:
    request = dumps(exchange.request_body)
    record: JsonObject = {
        "target": clip(f"{exchange.method} {exchange.url}", MAX_TEXT),
        "requestHeaders": _pairs(exchange.request_headers),
        "request": request[:MAX_BODY],
        # Half a command is worse than none.
        "curl": curl_line(exchange) if len(request) + len(exchange.url) <= MAX_BODY else None,
        "status": exchange.status,
        "time": "" if exchange.seconds is None else f" in {duration(exchange.seconds)}",
        "mishap": clip(exchange.mishap_detail, MAX_TEXT),
        "headers": _pairs(exchange.headers),
        "body": exchange.body[:MAX_BODY].decode(errors="backslashreplace"),
        "isCut": max(len(request), len(exchange.body)) > MAX_BODY,
    }
    dialect = DIALECTS.get(exchange.dialect)
    if dialect and (is_telling or dialect.traits.stream_is_binary):
        body = dialect.read_body(exchange)
        record["reply"] = _reply(dialect.read_reply(body)[0])
        if body.streamed:
            record["events"] = _events(body, cited)
            if dialect.traits.stream_is_binary:
                record["body"] = _hex_dump(exchange.body[: MAX_BODY // 3])
                record["isCut"] |= len(exchange.body) > MAX_BODY // 3
    return record


def _finding(finding: Finding, result: Result) -> JsonObject:
    facts = facts_of(finding, [result])
    return {
        "rule": clip(finding.rule, MAX_TEXT),
        "level": _badge(tone_of(finding.level) or Tone.NEUTRAL, finding.level),
        "requirement": clip(finding.requirement, MAX_TEXT),
        "facts": _pairs(facts),
        "quoted": QUOTED,
        "exchange": finding.exchange and clip(finding.exchange, MAX_TEXT),
        "event": finding.event,
    }


def _badge(tone: Tone, words: str) -> JsonObject:
    return {"tone": tone, "sign": SIGNS[tone], "words": words}


def _reply(reply: Reply) -> list[list[str]]:
    calls = [["call", f"{call.name}({call.raw})"] for call in reply.tool_calls[:MAX_ITEMS]]
    parts = [["reasoning", reply.reasoning], ["text", reply.text], ["refusal", reply.refusal], *calls]
    parts += [["error", reply.error or ""], ["finish", reply.finish or ""]]
    return [[name, clip(text, MAX_TEXT)] for name, text in parts if text]


def _events(body: Body, cited: Collection[int]) -> list[tuple[int, str, str]]:
    events = [(event.number, event.name or "", event.data) for event in body.events]
    if body.done_at is not None:
        events = sorted([*events, (body.done_at, "", DONE)])
    near = {number + step for number in cited for step in range(-AROUND_A_FINDING, AROUND_A_FINDING + 1)}
    return [
        (number, clip(name, 100), clip(data, MAX_BODY if number in cited else MAX_EVENT))
        for position, (number, name, data) in enumerate(events)
        if number in near or not AT_EACH_END <= position < len(events) - AT_EACH_END
    ]


def _hex_dump(data: bytes) -> str:
    return "\n".join(data[start : start + 32].hex(" ", -4) for start in range(0, len(data), 32))


def _pairs(mapping: Mapping[str, object]) -> list[list[str]]:
    pairs = list(mapping.items())[:MAX_ITEMS]
    return [[clip(name, 100), clip(str(value), MAX_TEXT)] for name, value in pairs if value != ""]
