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


# Groq reports output that it could not parse as an error, where others pass it on.
_FAILED_GENERATION_CODES = ("tool_use_failed", "json_validate_failed")

Numbered = list[tuple[int, JsonObject]]


@dataclass(slots=True)
class Wire:
    """Each list pairs a part of the response with its event's number. Only the first choice is followed.

    What few chunks hold is picked out once, so that the rules need not each walk a long stream.
    """

    documents: Numbered
    all_choices: Numbered
    choices: Numbered
    finishes: Numbered  # The choices whose finish reason is not null.
    usages: Numbered  # The documents that give usage.
    deltas: Numbered = field(default_factory=list)
    roles: Numbered = field(default_factory=list)  # The deltas, or the message, whose role is not null.
    call_holders: Numbered = field(default_factory=list)  # Likewise for `tool_calls`.
    streamed_calls: list[StreamedCall] = field(default_factory=list)
    message: JsonObject = field(default_factory=dict)

    @property
    def finish_reasons(self) -> list[tuple[int, Json]]:
        return [(n, choice["finish_reason"]) for n, choice in self.finishes if choice["finish_reason"]]


def read(body: Body) -> tuple[Reply, Wire]:
    wire = _read_wire(body)
    message = wire.message
    entries = as_objects(message.get("tool_calls"))
    calls = [read_call(entry) for entry in entries if entry.get("type") != "custom"]
    failures = [holder for _, holder in wire.documents + wire.choices if holder.get("error")]
    reply = Reply(
        text=text_of(message.get("content")) or as_text(as_object(message.get("audio")).get("transcript")),
        tool_calls=calls,
        other_calls=len(entries) - len(calls) + bool(as_object(message.get("function_call")).get("name")),
        reasoning=reasoning_of(message),
        refusal=as_text(message.get("refusal")),
        finish=Finish.FAILED if any(map(_is_failed_generation, failures)) else _read_finish(wire),
        usage=_read_usage(as_object(wire.usages[-1][1]["usage"])) if wire.usages else None,
        error=error_message(failures[0]) if failures else None,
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


def _read_wire(body: Body) -> Wire:
    documents = [(event.number, event.value) for event in body.events if event.value is not None]
    choices = [
        (number, choice)
        for number, document in documents
        if type(listed := document.get("choices")) is list
        for choice in listed
        if type(choice) is dict
    ]
    usages = [pair for pair in documents if pair[1].get("usage")]
    wire = Wire(documents, choices, choices, _giving("finish_reason", choices), usages)
    # Several choices each have their own finish reason. Without those, the indexes are merely wrong.
    finished = {as_int(choice.get("index")) for _, choice in wire.finishes if choice["finish_reason"]}
    if len(finished) > 1 and 0 in finished:
        wire.choices = [(number, choice) for number, choice in choices if choice.get("index") == 0]
        wire.finishes = _giving("finish_reason", wire.choices)
    if body.streamed:
        wire.deltas = [(n, d if type(d := choice.get("delta")) is dict else {}) for n, choice in wire.choices]
    elif wire.choices:
        wire.message = as_object(wire.choices[0][1].get("message"))
    holders = wire.deltas or [(0, wire.message)]
    wire.roles, wire.call_holders = _giving("role", holders), _giving("tool_calls", holders)
    if body.streamed:
        wire.streamed_calls = group_calls(wire.call_holders)
        wire.message = join_message(wire.deltas, wire.streamed_calls)
    return wire


def _giving(key: str, holders: Numbered) -> Numbered:
    return [pair for pair in holders if pair[1].get(key) is not None]


def _is_failed_generation(holder: JsonObject) -> bool:
    error = as_object(holder["error"])
    return "failed_generation" in error or error.get("code") in _FAILED_GENERATION_CODES


def _read_finish(wire: Wire) -> Finish | None:
    for _, choice in reversed(wire.finishes):
        if reason := as_text(choice["finish_reason"]).lower():
            return FINISHES.get(reason) or _FOREIGN_FINISHES.get(reason, Finish.OTHER)
    # OpenAI ends a spoken answer with the audio's expiry time, and no finish reason.
    return Finish.STOP if wire.deltas and as_object(wire.message.get("audio")).get("expires_at") else None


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
