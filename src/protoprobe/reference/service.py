"""From a request's bytes to a response's bytes, with no socket in sight."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from protoprobe.core.behaviour import Behaviour, Refusal, Stage
from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import JsonObject, dump_bytes, loads
from protoprobe.core.reply import Reply
from protoprobe.core.request import Request
from protoprobe.dialects import DEFAULT_DIALECT, DIALECTS, dialect_of
from protoprobe.dialects.base import Dialect, Draft
from protoprobe.reference import model
from protoprobe.reference.engine import constrain, validate
from protoprobe.reference.tokens import metered

Serve = Callable[[Request], Reply]
Hooks = Callable[[Stage], list[Callable[..., Any]]]

MODEL = "simulated"
_LISTERS = {each.base_path + each.models_path: each for each in DIALECTS.values() if each.models_path}


@dataclass
class Response:
    status: int
    content_type: str
    chunks: Iterable[bytes]
    streamed: bool = False


def respond(url: str, body: bytes, behaviours: Sequence[Behaviour] = ()) -> Response:
    if lister := _LISTERS.get(url.partition("?")[0]):
        return _framed(lister, Draft([lister.write_models(MODEL)]))
    routed = dialect_of(url)
    dialect = routed or DIALECTS[DEFAULT_DIALECT]

    def hooks(stage: Stage) -> list[Callable[..., Any]]:
        return [each.hook for each in behaviours if each.stage is stage and each.applies_to(dialect.name)]

    request = Request(messages=[])
    try:
        if routed is None:
            raise Refusal("the simulated provider has no such route", 404)
        request = _read(dialect, url, body, hooks)
        serve: Serve = partial(_serve, hooks=hooks)
        for wrapper in hooks(Stage.SERVER):
            serve = partial(wrapper, serve=serve)
        draft, stage = dialect.write_reply(request, serve(request)), Stage.WIRE
    except Refusal as refusal:
        draft, stage = dialect.write_error(refusal.status, str(refusal)), Stage.WIRE_ERROR
    for edit in hooks(stage):
        edit(request, draft)
    response = _framed(dialect, draft)
    for edit in hooks(Stage.BYTES):
        edit(request, response)
    return response


def simulated_exchange(
    url: str, body: JsonObject, behaviours: Sequence[Behaviour] = (), *, id: str, dialect: str, provider: str
) -> Exchange:
    """What would be recorded if `body` were sent."""
    response = respond(url, dump_bytes(body), behaviours)
    return Exchange(
        id=id,
        dialect=dialect,
        provider=provider,
        url=url,
        request_body=body,
        status=response.status,
        headers={"content-type": response.content_type},
        body=b"".join(response.chunks),
    )


def _read(dialect: Dialect, url: str, body: bytes, hooks: Hooks) -> Request:
    try:
        document = loads(body.decode())
    except ValueError as error:
        raise Refusal(f"the body is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise Refusal("the body is not a JSON object")
    dialect.check_request(document)
    for edit in hooks(Stage.WIRE_REQUEST):
        edit(document)
    return dialect.read_request(url, document)


def _serve(request: Request, hooks: Hooks) -> Reply:
    validate(request)
    reply = model.draft(request)
    for alter in hooks(Stage.MODEL):
        reply = alter(request, reply)
    reply = constrain(request, reply)
    for alter in hooks(Stage.OUTPUT):
        reply = alter(request, reply)
    return metered(request, reply)


def _framed(dialect: Dialect, draft: Draft) -> Response:
    frame = dialect.frame if draft.streamed else dump_bytes
    return Response(
        draft.status, draft.content_type, [frame(event) for event in draft.events], draft.streamed
    )
