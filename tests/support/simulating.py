"""Exchanges with the reference provider, in process, and recorded ones played to an official SDK."""

import json
from dataclasses import replace

import httpx2

from protoprobe.core.behaviour import Kind
from protoprobe.core.exchange import Exchange
from protoprobe.core.request import Output, Request, Tool, User
from protoprobe.dialects import DIALECTS
from protoprobe.reference.behaviours import all_behaviours, behaviours_named
from protoprobe.reference.service import respond
from protoprobe.rules import judge

CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
WEATHER = Tool("get_weather", "The weather in a city.", CITY)
CLOCK = Tool("get_time", "The time.")


def asking(prompt, **fields):
    return Request(messages=[User(prompt)], model="simulated", **fields)


CALLS = asking("Say so, then call get_weather for Oslo and Lima.", tools=[WEATHER], thinking=True)
SITUATIONS = [
    replace(request, stream=stream)
    for stream in (True, False)
    for request in (
        CALLS,
        asking("Hello."),
        asking("Call get_weather for Oslo.", tools=[WEATHER]),
        asking("Call get_time.", tools=[CLOCK], tool_choice="required"),
        asking("Name a city.", output=Output(CITY)),
        asking(f'Call get_weather with city = "{"far away " * 20}".', tools=[WEATHER], max_tokens=16),
        asking("Count from 1 to 50.", max_tokens=16),
        asking("Call a tool.", tool_choice="required"),  # Refused, since it has none.
    )
]


def body_of(dialect, request):
    return DIALECTS[dialect].write_request(request, DIALECTS[dialect].token_limit_fields[0])[1]


def recorded(dialect, request_body, response, status=200):
    """An exchange whose response is bytes, a JSON document, or a list of events."""
    path = DIALECTS[dialect].write_request(asking("Hello."), "limit")[0]
    if not isinstance(response, bytes):
        is_stream = isinstance(response, list)
        response = (
            b"".join(map(DIALECTS[dialect].frame, response)) if is_stream else json.dumps(response).encode()
        )
    url = f"http://127.0.0.1{path}"
    return Exchange(
        id="x",
        dialect=dialect,
        provider="p",
        url=url,
        request_body=request_body,
        status=status,
        body=response,
    )


def simulate(dialect, request, behaviours=""):
    """The judged reading of the reference provider's answer to a Request or a wire body."""
    body = body_of(dialect, request) if isinstance(request, Request) else request
    url = recorded(dialect, body, b"").url
    response = respond(url, json.dumps(body).encode(), behaviours_named(behaviours, dialect))
    return judge(recorded(dialect, body, b"".join(response.chunks), response.status))


def rules_of(seen, *levels):
    return {finding.rule for finding in seen.reply.findings if not levels or finding.level in levels}


def own_behaviours(dialect, kind=Kind.FAULT):
    """The behaviours that the dialect's package declares, by name."""
    package = f"protoprobe.dialects.{dialect.replace('-', '_')}."
    return {b.name: b for b in all_behaviours() if b.kind is kind and b.hook.__module__.startswith(package)}


def playing(exchange):
    """An SDK's HTTP client that answers every request with this exchange's stream."""
    headers = {"content-type": "text/event-stream"}
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, headers=headers, content=exchange.body))
    return httpx2.Client(transport=transport, trust_env=False)


def rules_drawn_by(dialect, behaviours):
    return set().union(*(rules_of(simulate(dialect, request, behaviours)) for request in SITUATIONS))
