"""Faults in how a Chat response carries its calls."""

import re
from itertools import accumulate, pairwise

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.jsontext import is_json, loads
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.openai_chat.drafts import (
    call_deltas,
    deltas,
    fault,
    gather_arguments,
    messages,
    openings,
    streamed_calls,
)
from protoprobe.dialects.openai_chat.reply import NAME


@fault("chat_arguments_are_a_string")
def arguments_as_object(_: Request, draft: Draft) -> None:
    """Arguments are an object, not a string."""
    gather_arguments(draft)
    for function in (call["function"] for call in openings(draft)):
        if is_json(function["arguments"]):
            function["arguments"] = loads(function["arguments"])


@fault("chat_call_type_is_function")
def tool_call_type_missing(_: Request, draft: Draft) -> None:
    """Calls have no type."""
    for call in openings(draft):
        del call["type"]


@fault("chat_call_has_one_kind")
def tool_call_stray_custom_member(_: Request, draft: Draft) -> None:
    """Each function call also has an empty `custom`."""
    for call in openings(draft):
        call["custom"] = {}


@fault("chat_calls_are_a_list")
def tool_calls_not_a_list(_: Request, draft: Draft) -> None:
    """`tool_calls` is the first call itself, not a list."""
    for message in messages(draft):
        if "tool_calls" in message:
            message["tool_calls"] = message["tool_calls"][0]


@fault("chat_calls_have_their_own_index")
def stream_index_constant(_: Request, draft: Draft) -> None:
    """Every streamed call has index 0."""
    for delta in call_deltas(draft):
        delta["index"] = 0


@fault("chat_call_delta_has_an_index")
def stream_index_missing(_: Request, draft: Draft) -> None:
    """Call deltas have no index."""
    for delta in call_deltas(draft):
        del delta["index"]


@fault("chat_call_indexes_count_from_zero")
def stream_index_not_zero_based(_: Request, draft: Draft) -> None:
    """Text before the calls takes up index 0."""
    has_text = any(delta.get("content") for delta in deltas(draft))
    for delta in call_deltas(draft):
        delta["index"] += has_text


@fault("chat_call_name_is_sent_once")
def stream_name_repeated(_: Request, draft: Draft) -> None:
    """Every delta of a call has its name."""
    for opening, rest in streamed_calls(draft):
        for delta in rest:
            delta["function"]["name"] = opening["function"]["name"]


@fault("chat_call_opens_with_id_and_name")
def stream_name_late(_: Request, draft: Draft) -> None:
    """The name comes in the last delta."""
    for opening, rest in streamed_calls(draft):
        (rest or [opening])[-1]["function"]["name"] = opening["function"].pop("name")


@fault("chat_call_opens_with_id_and_name")
def stream_name_fragmented(_: Request, draft: Draft) -> None:
    """The name is split over two deltas."""
    for opening, rest in streamed_calls(draft):
        if rest:
            name = opening["function"]["name"]
            opening["function"]["name"], rest[0]["function"]["name"] = name[:4], name[4:]


@fault("chat_call_opens_with_a_function")
def stream_function_late(_: Request, draft: Draft) -> None:
    """The opening delta has only the id and type."""
    for opening, rest in streamed_calls(draft):
        if rest:
            rest[0]["function"]["name"] = opening.pop("function")["name"]


@fault("chat_call_id_is_stable")
def stream_id_changes(_: Request, draft: Draft) -> None:
    """Each delta of a call has a new id."""
    for opening, rest in streamed_calls(draft):
        for number, delta in enumerate(rest):
            delta["id"] = f"{opening['id']}{number}"


@fault("chat_call_type_is_not_blanked")
def stream_continuation_blank_fields(_: Request, draft: Draft) -> None:
    """Later deltas have an empty id, type and name."""
    for _opening, rest in streamed_calls(draft):
        for delta in rest:
            delta |= {"id": "", "type": "", "function": delta["function"] | {"name": ""}}


@fault("chat_argument_pieces_are_new_text")
def stream_arguments_cumulative(_: Request, draft: Draft) -> None:
    """Each delta resends all the arguments so far."""
    for _opening, rest in streamed_calls(draft):
        so_far = list(accumulate(delta["function"]["arguments"] for delta in rest))
        for delta, text in zip(rest, so_far, strict=True):
            delta["function"]["arguments"] = text


@fault("chat_argument_pieces_are_new_text")
def stream_arguments_empty_object_prefix(_: Request, draft: Draft) -> None:
    """The arguments start with a `{}` placeholder."""
    for opening, _rest in streamed_calls(draft):
        opening["function"]["arguments"] = "{}"


@fault("events_hold_whole_characters")
def stream_surrogate_pair_split(_: Request, draft: Draft) -> None:
    """An emoji is split between two deltas, as two surrogates."""
    for _opening, rest in streamed_calls(draft):
        for function, following in pairwise(delta["function"] for delta in rest):
            if wide := re.search("[\U00010000-\U0010ffff]", function["arguments"]):
                high, low = divmod(ord(wide[0]) - 0x10000, 0x400)
                following["arguments"] = (
                    chr(0xDC00 + low) + wide.string[wide.end() :] + following["arguments"]
                )
                function["arguments"] = wide.string[: wide.start()] + chr(0xD800 + high)


@behaviour(Kind.LIMIT, Stage.WIRE, "failed_generation_is_not_a_bad_request", [NAME])
def bad_generation_returned_as_400(_: Request, draft: Draft) -> None:
    """A call with long arguments is reported as a bad request."""
    calls = call_deltas(draft) or openings(draft)
    arguments = "".join(call["function"]["arguments"] for call in calls)
    if len(arguments) > 300:
        error = {
            "message": "Failed to call a function.",
            "code": "tool_use_failed",
            "failed_generation": arguments,
        }
        draft.events, draft.status = [{"error": error}], 400
        draft.streamed, draft.content_type = False, "application/json"
