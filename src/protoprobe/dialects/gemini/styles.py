"""Gemini responses that are odd but legal. `STOP` beside calls, and thoughts counted apart, are the default."""

from copy import deepcopy
from functools import partial

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.jsontext import JsonObject, dump_bytes
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.gemini.faults import calls_in, candidates_in, chunks_in, parts_in
from protoprobe.dialects.gemini.reply import NAME

style = partial(behaviour, Kind.STYLE, Stage.WIRE, dialects=[NAME])


@style()
def gemini_calls_without_ids(request: Request, draft: Draft) -> None:
    """Calls have no id and candidates no index, as on Vertex AI."""
    for call in calls_in(draft):
        call.pop("id", None)
    for candidate in candidates_in(draft):
        candidate.pop("index", None)


@style()
def gemini_empty_arguments_left_out(request: Request, draft: Draft) -> None:
    """A call with no arguments has no `args`."""
    for call in calls_in(draft):
        if call.get("args") == {}:
            del call["args"]


@style()
def gemini_last_chunk_without_parts(request: Request, draft: Draft) -> None:
    """The finish reason comes in a last chunk that has no parts."""
    _end_apart(draft, {"role": "model"})


@style()
def gemini_signature_by_itself(request: Request, draft: Draft) -> None:
    """A stream of text ends with a part that holds a signature and empty text."""
    if not calls_in(draft):
        signatures = [part.pop("thoughtSignature", None) for part in parts_in(draft) if draft.streamed]
        signature = next(filter(None, signatures), "c2lnbmVk")
        _end_apart(draft, {"role": "model", "parts": [{"text": "", "thoughtSignature": signature}]})


@style()
def gemini_usage_on_every_chunk(request: Request, draft: Draft) -> None:
    """Earlier chunks count the prompt alone, and the last one has the final counts."""
    *earlier, last = chunks_in(draft)
    if size := last.get("usageMetadata", {}).get("promptTokenCount"):
        for chunk in earlier:
            chunk["usageMetadata"] = {"promptTokenCount": size, "totalTokenCount": size}


@style()
def gemini_crlf(request: Request, draft: Draft) -> None:
    """Lines end in CRLF, as Google's do."""
    if draft.streamed:
        draft.events = [b"data: %s\r\n\r\n" % dump_bytes(e) if type(e) is dict else e for e in draft.events]


def _end_apart(draft: Draft, content: JsonObject) -> None:
    """Move the finish reason and the usage to a chunk of their own."""
    if draft.streamed and type(last := draft.events[-1]) is dict:
        ending = deepcopy(last)
        ending["candidates"][0]["content"] = content
        last["candidates"][0].pop("finishReason", None)
        last.pop("usageMetadata", None)
        draft.events.append(ending)
