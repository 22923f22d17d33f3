"""Reading a Responses response, streamed or not."""

from dataclasses import dataclass, field

from protoprobe.core.jsontext import JsonObject, excerpt, is_json
from protoprobe.core.reading import Body
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Echo
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, error_message
from protoprobe.dialects.openai_responses.assembly import Item, group_items
from protoprobe.dialects.openai_responses.items import (
    calls_in,
    final_answers,
    of_type,
    reasoning_in,
    refusal_in,
    signature_in,
    text_in,
)
from protoprobe.dialects.typed_events import Numbered, documents_of, type_of

NAME = "openai-responses"

TERMINALS = ("response.completed", "response.incomplete", "response.failed", "response.cancelled")
STATUSES = {
    "completed": Finish.STOP,
    "incomplete": Finish.LENGTH,
    "failed": Finish.FAILED,
    "cancelled": Finish.OTHER,
    "queued": Finish.OTHER,
    "in_progress": None,
}


@dataclass(slots=True)
class Wire:
    """`response` is the whole unstreamed body, or what the terminal event holds. The rest is for streams."""

    response: JsonObject | None = None
    events: list[Numbered] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    terminal: Numbered | None = None

    @property
    def number(self) -> int | None:
        return self.terminal[0] if self.terminal else None

    @property
    def output(self) -> list[JsonObject]:
        return as_objects(as_object(self.response).get("output"))

    @property
    def streamed_output(self) -> list[JsonObject]:
        return [item.joined() for item in self.items if item.type]

    @property
    def lost_type(self) -> str | None:
        """The type of something that was streamed and is missing from the final output."""
        streamed, final = self.streamed_output, self.output
        if len(of_type(streamed, "function_call")) > len(of_type(final, "function_call")):
            return "function_call"
        if text_in(streamed).strip() and not text_in(final):
            return "message"
        return type_of(streamed[0]) if streamed and not final and reasoning_in(streamed) else None


def read(body: Body) -> tuple[Reply, Wire]:
    documents = documents_of(body)
    if body.streamed:
        terminal = next(((n, event) for n, event in reversed(documents) if type_of(event) in TERMINALS), None)
        response = as_object(terminal[1].get("response")) if terminal else None
        wire = Wire(response, documents, group_items(documents), terminal)
    else:
        wire = Wire(documents[0][1] if documents else None)

    # Like the SDK we go by the final output, unless it lost something: then its rule is the only one to fire.
    output = wire.streamed_output if wire.lost_type or not wire.output else wire.output
    calls, text, finish = calls_in(output), text_in(output), _read_finish(wire)
    reply = Reply(
        text=text,
        answer=_answer(output, text),
        tool_calls=calls,
        other_calls=sum(map(_is_other_call, output)),
        reasoning=reasoning_in(output),
        signature=signature_in(output),
        refusal=refusal_in(output),
        finish=Finish.CALLS if calls and finish is Finish.STOP else finish,
        usage=_read_usage(as_object(as_object(wire.response).get("usage"))),
        error=next(filter(None, (_read_error(document) for _, document in documents)), None),
        has_begun=any(type_of(event) == "response.created" for _, event in wire.events),
        echo=Echo(NAME, output),
    )
    return reply, wire


def _answer(output: list[JsonObject], text: str) -> str | None:
    """What the SDK parses as JSON output: each final message by itself, of which the first counts."""
    answers = final_answers(output)
    answer = answers[0] if len(answers) > 1 and all(map(is_json, answers)) else "".join(answers)
    return None if answer == text else answer


def _is_other_call(item: JsonObject) -> bool:
    kind = type_of(item)
    return kind in ("mcp_approval_request", "program") or (kind.endswith("_call") and kind != "function_call")


def _read_finish(wire: Wire) -> Finish | None:
    if wire.response is None:
        return None
    status, details = as_text(wire.response.get("status")), as_object(wire.response.get("incomplete_details"))
    # Where the event and the status disagree, the one that admits to trouble is believed.
    if wire.terminal and (status not in STATUSES or status in ("completed", "queued", "in_progress")):
        status = type_of(wire.terminal[1]).removeprefix("response.")
    if not status and "output" in wire.response:  # The status is optional.
        status = "incomplete" if details.get("reason") else "completed"
    if status == "incomplete" and details.get("reason") == "content_filter":
        return Finish.FILTERED
    if status == "in_progress" and wire.response.get("background"):
        return Finish.OTHER
    return STATUSES.get(status, Finish.OTHER) if status else None


def _read_error(document: JsonObject) -> str | None:
    """An error event is flat in the specification and nested at OpenAI. A failed response holds its own."""
    if type_of(document) == "error":
        return error_message(document) or as_text(document.get("message")) or excerpt(document)
    errors = (holder for holder in (document, as_object(document.get("response"))) if _is_set(holder))
    return next(map(error_message, errors), None)


def _is_set(holder: JsonObject) -> bool:
    """Servers written in Go send an error of blank fields where they mean null."""
    error = holder.get("error")
    return any(error.values()) if isinstance(error, dict) else bool(error)


def _read_usage(usage: JsonObject) -> Usage | None:
    if not usage:
        return None
    return Usage(
        input=as_int(usage.get("input_tokens")),
        output=as_int(usage.get("output_tokens")),
        reasoning=as_int(as_object(usage.get("output_tokens_details")).get("reasoning_tokens")) or 0,
        cached=as_int(as_object(usage.get("input_tokens_details")).get("cached_tokens")) or 0,
        total=as_int(usage.get("total_tokens")),
    )
