"""Reading a Gemini response, streamed or not."""

from dataclasses import dataclass

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.reading import Body
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Assistant, Echo
from protoprobe.dialects.gemini.assembly import join_parts
from protoprobe.dialects.gemini.fields import fields, repeated
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, error_message, join_surrogates
from protoprobe.dialects.object_calls import call_from

NAME = "gemini"

UNSPECIFIED = "FINISH_REASON_UNSPECIFIED"
_FILTERED = """SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII ESCALATION MODEL_ARMOR
    PUP_LIMITED_DISABLED IMAGE_SAFETY IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION"""
_FAILED = """MALFORMED_FUNCTION_CALL UNEXPECTED_TOOL_CALL TOO_MANY_TOOL_CALLS MISSING_THOUGHT_SIGNATURE
    MALFORMED_RESPONSE NO_IMAGE"""
FINISHES = {
    "STOP": Finish.STOP,
    **dict.fromkeys(["MAX_TOKENS", "CONTINUATION"], Finish.LENGTH),
    **dict.fromkeys(_FILTERED.split(), Finish.FILTERED),
    **dict.fromkeys(_FAILED.split(), Finish.FAILED),
    **dict.fromkeys(["OTHER", "IMAGE_OTHER"], Finish.OTHER),
}
# Not in the contract, but their meaning is plain, and the other rules need it.
_FOREIGN_FINISHES = {
    **dict.fromkeys(["TOOL_CALLS", "TOOL_USE", "FUNCTION_CALL"], Finish.CALLS),
    "END_TURN": Finish.STOP,
    "LENGTH": Finish.LENGTH,
    "CONTENT_FILTER": Finish.FILTERED,
}
# What the provider's own tools and media generators put in a turn.
HOSTED_OUTPUT = ("toolCall", "executableCode", "inlineData", "fileData")


@dataclass(slots=True)
class Wire:
    """Each list pairs a piece of the response, as it came, with its event's number. One candidate is followed."""

    documents: list[tuple[int, JsonObject]]
    candidates: list[tuple[int, JsonObject]]
    parts: list[tuple[int, JsonObject]]


def read(body: Body) -> tuple[Reply, Wire]:
    documents = [(event.number, event.value) for event in body.events if event.value is not None]
    candidates = _first_candidate(documents)
    wire = Wire(
        documents, candidates, [(n, p) for n, each in candidates for p in parts_of(each.get("content"))]
    )
    parts = [part for _, part in wire.parts]
    turn = read_turn({"role": "model", "parts": join_parts(parts) if body.streamed else parts})
    chunks = [fields(document) for _, document in documents]
    usages = (_read_usage(fields(chunk.get("usageMetadata"))) for chunk in reversed(chunks))
    is_blocked = any(fields(chunk.get("promptFeedback")).get("blockReason") for chunk in chunks)
    reply = Reply(
        text=turn.text or "",
        tool_calls=list(turn.calls),
        other_calls=sum(key in HOSTED_OUTPUT for part in parts for key in fields(part)),
        reasoning=turn.reasoning,
        signature=turn.signature,
        finish=_read_finish(candidates, turn) or (Finish.FILTERED if is_blocked else None),
        usage=next(filter(None, usages), Usage() if is_blocked else None),
        error=next(filter(None, map(error_message, chunks)), None),
        # A turn with no parts would be refused if it went back.
        echo=turn.echo if turn.echo and turn.echo.wire["parts"] else None,
    )
    return reply, wire


def read_turn(content: JsonObject) -> Assistant:
    parts = [fields(part) for part in parts_of(content)]
    calls = [fields(part["functionCall"]) for part in parts if "functionCall" in part]
    # The signature that must come back is the one on a call.
    signed = sorted(parts, key=lambda part: "functionCall" not in part)
    return Assistant(
        text=text_of([part for part in parts if part.get("thought") is not True]) or None,
        calls=[call_from(call.get("id"), call.get("name"), call.get("args", {})) for call in calls],
        reasoning=text_of([part for part in parts if part.get("thought") is True]),
        signature=next(filter(None, (as_text(part.get("thoughtSignature")) for part in signed)), ""),
        echo=Echo(NAME, content),
    )


def parts_of(content: Json) -> list[JsonObject]:
    return repeated(as_object(content).get("parts"))


def text_of(parts: list[JsonObject]) -> str:
    return join_surrogates("".join(as_text(part.get("text")) for part in parts))


def reason_of(candidate: JsonObject) -> Json:
    """The finish reason, or None while there is none."""
    reason = fields(candidate).get("finishReason")
    return None if reason in ("", UNSPECIFIED) else reason


def read_models(listing: Json) -> list[str]:
    models = as_objects(as_object(listing).get("models"))
    return [as_text(model.get("name")).removeprefix("models/") for model in models]


def _first_candidate(documents: list[tuple[int, JsonObject]]) -> list[tuple[int, JsonObject]]:
    """Several candidates each have their own finish reason. Without those, clients go by position alone."""
    everyone = [(n, each) for n, document in documents for each in repeated(document.get("candidates"))]
    finished = {as_int(each.get("index")) or 0 for _, each in everyone if reason_of(each)}
    if len(finished) > 1 and 0 in finished:
        everyone = [(number, each) for number, each in everyone if not each.get("index")]
    return sorted(dict(reversed(everyone)).items())


def _read_finish(candidates: list[tuple[int, JsonObject]], turn: Assistant) -> Finish | None:
    reason = next(filter(None, (reason_of(candidate) for _, candidate in reversed(candidates))), None)
    if reason is None:
        return None
    name = as_text(reason).upper()
    finish = FINISHES.get(name) or _FOREIGN_FINISHES.get(name, Finish.OTHER)
    return Finish.CALLS if turn.calls and finish is Finish.STOP else finish


def _read_usage(usage: JsonObject) -> Usage | None:
    def total(*keys: str) -> int | None:
        counts = [count for key in keys if (count := as_int(usage.get(key))) is not None]
        return sum(counts) if counts else None

    counted = Usage(
        input=total("promptTokenCount", "toolUsePromptTokenCount"),
        output=total("candidatesTokenCount", "thoughtsTokenCount"),
        reasoning=total("thoughtsTokenCount") or 0,
        cached=total("cachedContentTokenCount") or 0,
        total=total("totalTokenCount"),
    )
    return None if counted == Usage() else counted
