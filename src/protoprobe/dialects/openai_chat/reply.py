"""Reading a Chat response, streamed or not."""

from dataclasses import dataclass, field

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.reading import Body
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Call, Echo
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, error_message
from protoprobe.dialects.openai_chat.assembly import StreamedCall, group_calls, join_message

NAME = "openai-chat"

FINISHES = {
    "stop": Finish.STOP,
    "tool_calls": Finish.CALLS,
    "function_call": Finish.CALLS,
    "length": Finish.LENGTH,
    "content_filter": Finish.FILTERED,
}
# Not in the contract, but their meaning is plain, and the other rules need it.
_FOREIGN_FINISHES = {
    **dict.fromkeys(["eos", "eos_token", "end_turn", "stop_sequence"], Finish.STOP),
    **dict.fromkeys(["max_tokens", "model_length"], Finish.LENGTH),
    "tool_use": Finish.CALLS,
    "error": Finish.FAILED,
}


@dataclass(slots=True)
class Wire:
    """Each list pairs a part of the response with its event's number. Only the first choice is followed."""

    documents: list[tuple[int, JsonObject]]
    all_choices: list[tuple[int, JsonObject]]
    choices: list[tuple[int, JsonObject]]
    deltas: list[tuple[int, JsonObject]] = field(default_factory=list)
    streamed_calls: list[StreamedCall] = field(default_factory=list)
    message: JsonObject = field(default_factory=dict)


def read(body: Body) -> tuple[Reply, Wire]:
    documents = [(event.number, event.value) for event in body.events if event.value is not None]
    all_choices = [(n, choice) for n, document in documents for choice in as_objects(document.get("choices"))]
    wire = Wire(documents, all_choices, _first_choice(all_choices))
    if body.streamed:
        wire.deltas = [(number, as_object(choice.get("delta"))) for number, choice in wire.choices]
        wire.streamed_calls = group_calls(wire.deltas)
        wire.message = join_message(wire.deltas, wire.streamed_calls)
    elif wire.choices:
        wire.message = as_object(wire.choices[0][1].get("message"))

    message = wire.message
    entries = as_objects(message.get("tool_calls"))
    calls = [read_call(entry) for entry in entries if entry.get("type") != "custom"]
    reasons = (as_text(choice.get("finish_reason")) for _, choice in reversed(wire.choices))
    usages = (document["usage"] for _, document in reversed(documents) if document.get("usage"))
    errors = (error_message(holder) for _, holder in (*documents, *wire.choices) if "error" in holder)
    reply = Reply(
        text=text_of(message.get("content")),
        tool_calls=calls,
        other_calls=len(entries) - len(calls) + bool(message.get("function_call")),
        reasoning=reasoning_of(message),
        refusal=as_text(message.get("refusal")),
        finish=_read_finish(next(filter(None, reasons), "")),
        usage=_read_usage(as_object(next(usages, None))),
        error=next(filter(None, errors), None),
        echo=Echo(NAME, message),
    )
    return reply, wire


def read_call(call: JsonObject) -> Call:
    function = as_object(call.get("function"))
    id, name, arguments = (
        as_text(call.get("id")) or None,
        as_text(function.get("name")),
        function.get("arguments"),
    )
    if arguments is None or isinstance(arguments, str):
        return Call.from_text(id, name, arguments or "")
    return Call.from_value(id, name, arguments)


def text_of(content: Json) -> str:
    return as_text(content) or "".join(as_text(part.get("text")) for part in as_objects(content))


def reasoning_of(message: JsonObject) -> str:
    thoughts = (text_of(part.get("thinking")) for part in as_objects(message.get("content")))
    return as_text(message.get("reasoning_content")) or as_text(message.get("reasoning")) or "".join(thoughts)


def read_models(listing: Json) -> list[str]:
    return [as_text(model.get("id")) for model in as_objects(as_object(listing).get("data"))]


def _first_choice(choices: list[tuple[int, JsonObject]]) -> list[tuple[int, JsonObject]]:
    """Several choices each have their own finish reason. Without those, the indexes are merely wrong."""
    finished = {as_int(choice.get("index")) for _, choice in choices if choice.get("finish_reason")}
    if len(finished) > 1 and 0 in finished:
        return [(number, choice) for number, choice in choices if choice.get("index") == 0]
    return choices


def _read_finish(reason: str) -> Finish | None:
    if not reason:
        return None
    return FINISHES.get(reason.lower()) or _FOREIGN_FINISHES.get(reason.lower(), Finish.OTHER)


def _read_usage(usage: JsonObject) -> Usage | None:
    if not usage:
        return None
    return Usage(
        input=as_int(usage.get("prompt_tokens")),
        output=as_int(usage.get("completion_tokens")),
        reasoning=as_int(as_object(usage.get("completion_tokens_details")).get("reasoning_tokens")) or 0,
        cached=as_int(as_object(usage.get("prompt_tokens_details")).get("cached_tokens")) or 0,
        total=as_int(usage.get("total_tokens")),
    )
