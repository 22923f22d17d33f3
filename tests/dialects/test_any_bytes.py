"""Every dialect's decoder, on responses that hypothesis has split or mutated."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import httpx
import pytest
import respx
from hypothesis import given
from hypothesis import strategies as st

from protoprobe.agent.client import encode
from protoprobe.config.provider import Provider
from protoprobe.core.behaviour import Behaviour, Kind, Stage
from protoprobe.core.jsontext import dump_bytes, dumps, loads
from protoprobe.core.request import Assistant, Call, Request, Result, User
from protoprobe.dialects import DIALECTS
from protoprobe.fixtures import TOOLS
from protoprobe.reference.service import simulated_exchange
from protoprobe.rules import judge
from protoprobe.transport.http import Transport

each_dialect = pytest.mark.parametrize("dialect", DIALECTS)
BASE = "http://127.0.0.1:9"
HISTORY = [
    User("Hi"),
    Assistant(calls=[Call.from_value("call_1", "get_time", {})]),
    Result("call_1", "get_time", "9"),
]
PROMPT = "Say so, then call get_weather for “青岛 🌧” and for Lima."
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 9)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "index", "error"]), inner)
    ),
    max_leaves=3,
)


@cache
def sent(dialect, stream):
    tools = [TOOLS["get_weather"], TOOLS["get_time"]]
    request = Request(messages=[*HISTORY, User(PROMPT)], model="m", tools=tools, stream=stream, thinking=True)
    return encode(Provider(name="p", url=BASE, dialect=dialect), request)


def exchange_on(dialect, stream, edit=lambda request, draft: None):
    path, body = sent(dialect, stream)
    behaviours = [Behaviour("edit", Kind.FAULT, "", Stage.WIRE, edit, None, None)]
    return simulated_exchange(BASE + path, body, behaviours, id="x", dialect=dialect, provider="p")


def places(value):
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(member, dict | list):
            yield from places(member)


def mutate(document, data, depth=0):
    """Replace or delete a few members, leaving the `depth` outer levels alone."""
    for _ in range(data.draw(st.integers(1, 3))):
        found = [place for place in places(document) if not (depth and place[0] is document)]
        holder, key = found[data.draw(st.integers(0, 9999)) % len(found)]
        if data.draw(st.booleans()):
            holder[key] = data.draw(JSON)
        else:
            del holder[key]


@each_dialect
@given(cuts=st.lists(st.floats(0, 1), max_size=30))
def test_same_result_however_the_bytes_are_split(dialect, cuts):
    whole = exchange_on(dialect, stream=True)
    ends = [0, *sorted(int(cut * len(whole.body)) for cut in cuts), len(whole.body)]
    chunks = [whole.body[start:end] for start, end in pairwise(ends)]
    with respx.mock:
        respx.post().mock(httpx.Response(200, headers=whole.headers, content=iter(chunks)))
        transport = Transport(Provider(name="p", url=BASE, dialect=dialect))
        reply = judge(transport.send(*sent(dialect, True))).reply
        transport.close()
    assert reply == judge(whole).reply
    assert [call.arguments for call in reply.tool_calls] == [{"city": "青岛 🌧"}, {"city": "Lima"}]


@each_dialect
@given(stream=st.booleans(), data=st.data())
def test_mutated_json_is_judged_without_raising(dialect, stream, data):
    exchange = exchange_on(dialect, stream)
    events = judge(exchange).body.events
    if DIALECTS[dialect].traits.stream_is_binary and stream:
        exchange = exchange_on(
            dialect, stream, lambda _, draft: mutate([next(iter(e.values())) for e in draft.events], data, 1)
        )
    else:
        values = [event.value for event in events]
        mutate(values, data, depth=1)
        for event, value in zip(events, values, strict=True):
            exchange.body = exchange.body.replace(event.data.encode(), dump_bytes(value), 1)
    seen = judge(exchange)
    assert all(
        isinstance(text, str) for text in (seen.reply.text, *(call.name for call in seen.reply.tool_calls))
    )


@each_dialect
@given(stream=st.booleans(), data=st.data())
def test_mutated_request_is_read_without_raising(dialect, stream, data):
    exchange = exchange_on(dialect, stream)
    exchange.request_body = loads(dumps(exchange.request_body))
    mutate(exchange.request_body, data)
    assert len(judge(exchange).reply.tool_calls) == 2


@each_dialect
@given(stream=st.booleans(), at=st.floats(0, 1), span=st.integers(0, 200), junk=st.binary(max_size=8))
def test_spliced_bytes_are_judged_without_raising(dialect, stream, at, span, junk):
    exchange = exchange_on(dialect, stream)
    start = int(at * len(exchange.body))
    seen = judge(replace(exchange, body=exchange.body[:start] + junk + exchange.body[start + span :]))
    assert seen.answered or seen.reply.findings
