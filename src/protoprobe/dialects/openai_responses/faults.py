"""Faults in the envelope of a Responses response, and in what the server accepts."""

from functools import partial

from protoprobe.core.behaviour import Kind, Refusal, Stage, behaviour
from protoprobe.core.jsontext import JsonObject, is_json, loads
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.openai_responses.assembly import ADDED, DONE
from protoprobe.dialects.openai_responses.items import of_type
from protoprobe.dialects.openai_responses.reply import NAME, TERMINALS
from protoprobe.dialects.openai_responses.request import items_of
from protoprobe.dialects.openai_responses.serve import new_id
from protoprobe.dialects.typed_events import events_of, put_error_in_a_stream

fault = partial(behaviour, Kind.FAULT, Stage.WIRE, dialects=[NAME])
_REASONING_PROBE = "reasoning.state_can_be_sent_back"


def finals_of(draft: Draft) -> list[JsonObject]:
    """The response as it ended: the whole body, or what the terminal event holds."""
    return [event["response"] for event in events_of(draft, *TERMINALS)] if draft.streamed else draft.events


def final_items(draft: Draft, kind: str) -> list[JsonObject]:
    return [item for response in finals_of(draft) for item in of_type(response["output"], kind)]


def item_events(draft: Draft, event_type: str, kind: str) -> list[JsonObject]:
    return [event for event in events_of(draft, event_type) if event["item"]["type"] == kind]


def every_copy(draft: Draft, kind: str) -> list[JsonObject]:
    """The items of one type, wherever they appear."""
    return of_type([event["item"] for event in events_of(draft, ADDED, DONE)], kind) + final_items(
        draft, kind
    )


def _report_completed(draft: Draft) -> list[JsonObject]:
    """Make an incomplete response a completed one. Gives its items, which still admit to the cut."""
    for event in events_of(draft, "response.incomplete"):
        event["type"] = "response.completed"
    for response in finals_of(draft):
        response |= {"status": "completed", "incomplete_details": None}
    return [item for kind in ("reasoning", "message", "function_call") for item in every_copy(draft, kind)]


@fault("cut_call_is_reported")
def responses_truncation_reported_completed(_: Request, draft: Draft) -> None:
    """A response that met the token limit is `completed`, with no details."""
    for item in _report_completed(draft):
        if item.get("status") == "incomplete":
            item["status"] = "completed"


@fault("responses_cut_makes_it_incomplete")
def responses_only_the_item_is_incomplete(_: Request, draft: Draft) -> None:
    """At the token limit the last item is `incomplete`, but the response is `completed`."""
    _report_completed(draft)


@fault("responses_incomplete_gives_a_reason")
def responses_incomplete_details_missing(_: Request, draft: Draft) -> None:
    """An incomplete response does not say why."""
    for response in finals_of(draft):
        response["incomplete_details"] = None


@fault("responses_status_is_standard")
def responses_status_untranslated(_: Request, draft: Draft) -> None:
    """A response with calls has the status `requires_action`, from the Assistants API."""
    for response in finals_of(draft):
        if response["status"] == "completed" and final_items(draft, "function_call"):
            response["status"] = "requires_action"


@fault("responses_output_is_a_list")
def responses_output_items_untyped(_: Request, draft: Draft) -> None:
    """The messages of an unstreamed response have no `type`."""
    for message in () if draft.streamed else final_items(draft, "message"):
        del message["type"]


@fault("responses_envelope_is_complete")
def responses_envelope_incomplete(_: Request, draft: Draft) -> None:
    """The time is in `created`, as in Chat Completions."""
    for response in finals_of(draft):
        response["created"] = response.pop("created_at")


@fault("responses_message_is_well_formed")
def responses_message_role_missing(_: Request, draft: Draft) -> None:
    """Messages have no role."""
    for message in every_copy(draft, "message"):
        del message["role"]


@fault("responses_arguments_are_a_string")
def responses_arguments_as_object(_: Request, draft: Draft) -> None:
    """In the final response, a call's arguments are an object."""
    for call in final_items(draft, "function_call"):
        if is_json(call["arguments"]):
            call["arguments"] = loads(call["arguments"])


@fault("responses_item_ids_are_distinct")
def responses_item_id_shared(_: Request, draft: Draft) -> None:
    """All the calls of an unstreamed response have one item id."""
    for call in () if draft.streamed else final_items(draft, "function_call"):
        call["id"] = f"fc_{draft.events[0]['id']}"


@fault("responses_json_answer_comes_once")
def responses_json_answer_repeated(request: Request, draft: Draft) -> None:
    """JSON output comes twice, in two messages of an unstreamed response."""
    if request.output and not draft.streamed and draft.events[0]["status"] == "completed":
        draft.events[0]["output"] += [each | {"id": new_id("msg")} for each in final_items(draft, "message")]


@behaviour(Kind.FAULT, Stage.WIRE_ERROR, "openai_error_has_an_envelope", [NAME])
def error_body_nonstandard(_: Request, draft: Draft) -> None:
    """An error's fields sit at the top level of its body."""
    draft.events = [draft.events[0]["error"]]


@behaviour(Kind.FAULT, Stage.WIRE_ERROR, "failure_has_an_error_status", [NAME])
def request_error_inside_200_stream(request: Request, draft: Draft) -> None:
    """A streamed request that is refused gets a 200, with the error as its first event."""
    if request.stream:
        put_error_in_a_stream(draft)


@behaviour(Kind.FAULT, Stage.WIRE_REQUEST, "valid_request_is_accepted", [NAME])
def responses_history_items_rejected(body: JsonObject) -> None:
    """The server's own output items are refused as input."""
    if any("status" in item for item in items_of(body)):
        raise Refusal("messages: each needs a role and a string for its content")


@behaviour(Kind.FAULT, Stage.WIRE_REQUEST, _REASONING_PROBE, [NAME])
def responses_encrypted_reasoning_not_replayable(body: JsonObject) -> None:
    """A reasoning item is refused when it comes back with the encrypted content that it was given."""
    if any(item.get("encrypted_content") for item in items_of(body)):
        raise Refusal("encrypted content is not supported")


@behaviour(Kind.LIMIT, Stage.WIRE_REQUEST, _REASONING_PROBE, [NAME])
def responses_reasoning_id_not_found(body: JsonObject) -> None:
    """Reasoning is neither stored nor handed out encrypted, so an item that comes back cannot be found."""
    for item in of_type(items_of(body), "reasoning"):
        if item.get("id") and not item.get("encrypted_content"):
            raise Refusal(f"there is no stored item with the id {item['id']}", 404)


@behaviour(Kind.LIMIT, Stage.WIRE, _REASONING_PROBE, [NAME])
def responses_reasoning_id_not_found__withheld(_: Request, draft: Draft) -> None:
    """Reasoning items have no encrypted content."""
    for item in every_copy(draft, "reasoning"):
        item["encrypted_content"] = None
