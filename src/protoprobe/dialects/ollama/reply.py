"""Reading an Ollama response: one JSON object, or one on each line."""

from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.reading import Body
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Call, Echo
from protoprobe.dialects.framing import parse_event, read_json, text_of
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, error_message, join_surrogates
from protoprobe.dialects.object_calls import call_from

NAME = "ollama"

FINISHES = {"stop": Finish.STOP, "length": Finish.LENGTH, "load": Finish.OTHER, "unload": Finish.OTHER}
# Not in the contract, but their meaning is plain, and the other rules need it.
_FOREIGN_FINISHES = {
    **dict.fromkeys(["end_turn", "eos"], Finish.STOP),
    **dict.fromkeys(["tool_calls", "tool_use"], Finish.CALLS),
    "max_tokens": Finish.LENGTH,
    "content_filter": Finish.FILTERED,
}

# Each object of the response, with its event's number.
Lines = list[tuple[int, JsonObject]]


def asks_for_a_stream(body: JsonObject) -> bool:
    """A stream is the default. A request with no messages only loads the model, and never gets one."""
    return body.get("stream") is not False and bool(body.get("messages"))


def read_body(exchange: Exchange) -> Body:
    text = text_of(exchange)
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) == 1 and not asks_for_a_stream(as_object(exchange.request_body)):
        return read_json(text)  # One line is both framings at once, so it is the one that was asked for.
    events = [parse_event(number, None, line) for number, line in enumerate(lines)]
    if events and events[0].value is None and (whole := read_json(text)).events[0].value is not None:
        return whole
    return Body(streamed=True, events=events)


def read(body: Body) -> tuple[Reply, Lines]:
    lines = [(event.number, event.value) for event in body.events if event.value is not None]
    messages = [as_object(line.get("message")) for _, line in lines]
    message = _joined(messages) if len(messages) != 1 else messages[0]
    calls = read_calls(message)
    reason = next(
        (as_text(line["done_reason"]) for _, line in reversed(lines) if line.get("done_reason")), ""
    )
    usages = (_read_usage(line) for _, line in reversed(lines))
    reply = Reply(
        text=as_text(message.get("content")),
        tool_calls=calls,
        reasoning=as_text(message.get("thinking")),
        finish=_read_finish(reason.lower(), calls),
        usage=next(filter(None, usages), None),
        error=next(filter(None, (error_message(line) for _, line in lines)), None),
        echo=Echo(NAME, message),
    )
    return reply, lines


def read_calls(message: JsonObject) -> list[Call]:
    entries = message.get("tool_calls")
    return [
        call_from(entry.get("id"), function.get("name"), function.get("arguments", ""))
        for entry in as_objects([entries] if type(entries) is dict else entries)
        for function in [as_object(entry.get("function"))]
    ]


def read_models(listing: Json) -> list[str]:
    return [as_text(model.get("name")) for model in as_objects(as_object(listing).get("models"))]


def _joined(messages: list[JsonObject]) -> JsonObject:
    """The one message that a stream adds up to. Fields that are not known here keep their last value."""
    joined = {key: value for message in messages for key, value in message.items() if value}
    joined |= {"role": "assistant", "content": ""}
    for key in joined.keys() & {"content", "thinking"}:
        joined[key] = join_surrogates("".join(as_text(message.get(key)) for message in messages))
    if "tool_calls" in joined:
        lists = (message.get("tool_calls") for message in messages)
        joined["tool_calls"] = [call for each in lists for call in as_objects(each) or as_objects([each])]
    return joined


def _read_finish(reason: str, calls: list[Call]) -> Finish | None:
    if not reason:
        return None
    finish = FINISHES.get(reason) or _FOREIGN_FINISHES.get(reason, Finish.OTHER)
    return Finish.CALLS if calls and finish is Finish.STOP else finish


def _read_usage(line: JsonObject) -> Usage | None:
    counts = as_int(line.get("prompt_eval_count")), as_int(line.get("eval_count"))
    return None if counts == (None, None) else Usage(*counts)
