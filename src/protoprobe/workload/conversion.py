"""A user's request as the body for one provider."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from protoprobe.agent.client import encode, overlay
from protoprobe.config.provider import Provider
from protoprobe.core.errors import Inexpressible
from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Assistant, Message, Request, Result, Stray, System, User
from protoprobe.dialects import DIALECTS
from protoprobe.workload.losses import LossFinder
from protoprobe.workload.samples import Sample

_PORTABLE_ID = re.compile(r"[\w-]{1,40}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Outgoing:
    path: str
    body: JsonObject
    dropped: frozenset[str] = frozenset()  # The fields that conversion left behind.


class Converter:
    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        self._finders = {name: LossFinder(dialect) for name, dialect in DIALECTS.items()}
        self._addresses = {stream: self._address(stream) for stream in (False, True)}
        self._path_tells_streams_apart = self._addresses[False][0] != self._addresses[True][0]

    def outgoing(self, sample: Sample) -> Outgoing:
        """Raises Inexpressible, naming what the provider's dialect cannot be told."""
        return self._as_it_is(sample) if sample.dialect == self._provider.dialect else self._converted(sample)

    def _address(self, stream: bool) -> tuple[str, JsonObject]:
        """The path, and the field that names the model in dialects whose path does not."""
        model = self._provider.model or ""
        probe = Request(messages=[User("Hello.")], model=model, stream=stream)
        path, body = encode(self._provider, probe)
        return path, {key: value for key, value in body.items() if value == model}

    def _as_it_is(self, sample: Sample) -> Outgoing:
        stream = (
            self._path_tells_streams_apart
            and DIALECTS[sample.dialect].read_request(sample.url, sample.body).stream
        )
        path, model = self._addresses[stream]
        body = sample.body | model
        return Outgoing(path, overlay(self._provider.body, body) if self._provider.body else body)

    def _converted(self, sample: Sample) -> Outgoing:
        request = DIALECTS[sample.dialect].read_request(sample.url, sample.body)
        if request.other_tools:
            raise Inexpressible("a tool that is not a plain function")
        losses = self._finders[sample.dialect].losses(sample.url, sample.body, request)
        if losses.content:
            raise Inexpressible(" and ".join(sorted(losses.content)))
        if any(isinstance(message, Assistant) and message.reasoning for message in request.messages):
            losses.fields.add("earlier reasoning")
        portable = replace(
            request,
            messages=list(_portable(request)),
            model=self._provider.model or "",
            stream_usage=bool(self._provider.stream_usage),
        )
        return Outgoing(*encode(self._provider, portable), frozenset(losses.fields))


def _portable(request: Request) -> Iterator[Message]:
    """The messages, less what holds only for the provider that first got them."""
    called: set[str | None] = set()
    for message in request.messages:
        match message:
            case Assistant(text, calls):
                called.update(call.id for call in calls)
                if text or calls:
                    yield Assistant(text, [replace(call, id=_portable_id(call.id)) for call in calls])
            case Result(call_id):
                if call_id not in called:
                    raise Inexpressible("a result whose call is not in the request")
                yield replace(message, call_id=_portable_id(call_id), as_parts=False)
            case System(text):
                yield System(text)
            case Stray(role):
                raise Inexpressible(f"the role {role[:20]!r}")
            case _:
                yield message


def _portable_id(id: str | None) -> str | None:
    """Ids such as `functions.search:0` are refused by other dialects."""
    if id is None or _PORTABLE_ID.fullmatch(id):
        return id
    return hashlib.sha256(id.encode(errors="backslashreplace")).hexdigest()[:9]
