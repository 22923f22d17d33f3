"""The body as bytes and events, before any meaning."""

import re

from protoprobe.core.jsontext import dumps, excerpt, why_not_an_object
from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence, On, rule

_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


@rule("error", breaks="Clients raise a JSON error, or return nothing.", on=On.SUCCESS)
def body_is_json(seen: Reading) -> Evidence | None:
    """A successful body, and each event of a stream, is one JSON object."""
    if not seen.body.events:
        return Evidence("no events", "at least one")
    for event in seen.body.events:
        if event.value is None:
            return Evidence(
                f"{excerpt(event.data)} ({why_not_an_object(event.data)})", "a JSON object", event.number
            )
    return None


@rule("error", breaks="Clients raise a decoding error or corrupt the text.", on=On.SUCCESS)
def body_is_utf8(seen: Reading) -> Evidence | None:
    """A textual body is valid UTF-8."""
    if seen.body.streamed and seen.traits.stream_is_binary:
        return None
    try:
        seen.exchange.body.decode()
    except UnicodeDecodeError as error:
        return Evidence(f"bytes {error.object[error.start : error.end]!r} at offset {error.start}", "UTF-8")
    return None


@rule("error", breaks="Python clients keep the halves apart, and fail when they print or resend the text.")
def events_hold_whole_characters(seen: Reading) -> Evidence | None:
    """No event holds half of a surrogate pair."""
    for event in seen.body.events if _SURROGATE_ESCAPE.search(seen.exchange.body) else ():
        if half := _SURROGATE.search(dumps(event.value)):
            return Evidence(f"a lone surrogate {excerpt(half[0])}", "whole characters", event.number)
    return None


@rule("error", breaks="The client's reader does not fit the body: it crashes or finds nothing.")
def framing_is_as_asked(seen: Reading) -> Evidence | None:
    """A reply is streamed exactly when the request asked for a stream."""
    if seen.body.streamed == seen.request.stream:
        return None
    framing = {True: "a stream", False: "one JSON document"}
    return Evidence(framing[seen.body.streamed], framing[seen.request.stream])


@rule("warning", breaks="Browsers, proxies and strict clients buffer or reject the body.")
def content_type_fits_the_body(seen: Reading) -> Evidence | None:
    """The content type says how the body is framed."""
    expected = seen.traits.stream_content_type if seen.body.streamed else "application/json"
    # A recording with no headers at all says nothing about the content type.
    if seen.exchange.headers and seen.exchange.content_type != expected:
        return Evidence(excerpt(seen.exchange.content_type), expected)
    return None


@rule("error", breaks="Clients drop that event without a word.")
def last_event_is_closed(seen: Reading) -> Evidence | None:
    """The last event of a stream ends with a blank line."""
    if seen.body.last_event_is_open and seen.body.events[-1].name != seen.traits.spare_last_event:
        return Evidence("an event with no blank line after it", "a blank line", seen.body.events[-1].number)
    return None


@rule("error", breaks="Retries and error handling go by the status, so they never run.", on=On.SUCCESS)
def failure_has_an_error_status(seen: Reading) -> Evidence | None:
    """A request that fails before any output gets a 4xx or 5xx, not an error inside a 200."""
    if seen.reply.error is not None and not _failed_part_way(seen):
        return Evidence(seen.problem, "a 4xx or 5xx status")
    return None


@rule("warning", breaks="The protocol is kept, but the answer is lost part-way.", on=On.SUCCESS)
def stream_runs_to_its_end(seen: Reading) -> Evidence | None:
    """A stream that has begun to answer does not end in an error."""
    if seen.reply.error is not None and _failed_part_way(seen):
        return Evidence(seen.problem, "a complete answer", seen.body.events[-1].number)
    return None


def _failed_part_way(seen: Reading) -> bool:
    return seen.body.streamed and (seen.reply.has_begun or not seen.reply.is_empty)
