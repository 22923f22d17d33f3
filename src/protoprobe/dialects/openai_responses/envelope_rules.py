"""What every Responses response must look like, streamed or not."""

from functools import partial

from protoprobe.core.jsontext import excerpt, is_json
from protoprobe.core.reading import Reading
from protoprobe.core.reply import Finish
from protoprobe.core.rule import Evidence, rule
from protoprobe.dialects.loose import as_number, as_object, as_objects, as_text, shown
from protoprobe.dialects.openai_responses.items import final_answers, is_malformed_part, of_type
from protoprobe.dialects.openai_responses.reply import NAME, STATUSES, Wire
from protoprobe.dialects.typed_events import type_of

responses_rule = partial(rule, dialects=[NAME])


@responses_rule("error", breaks="Clients iterate over the items and crash, or pass over them.")
def responses_output_is_a_list(seen: Reading) -> Evidence | None:
    """A response's `output` is a list of items, each with a `type`."""
    wire: Wire = seen.wire
    if wire.response is None or (wire.items and not wire.output):
        return None
    if wire.output != wire.response.get("output") or not all(map(type_of, wire.output)):
        return Evidence(shown(wire.response, "output"), "a list of typed items", wire.number)
    return None


@responses_rule("warning", breaks="Typed clients reject the reply, and logs cannot be traced to it.")
def responses_envelope_is_complete(seen: Reading) -> Evidence | None:
    """A response has an `id`, a `model`, a `status`, a `created_at` time and the right `object`."""
    response, number = seen.wire.response, seen.wire.number
    if response is None:
        return None
    if response.get("object") != "response":
        return Evidence(shown(response, "object"), '"response"', number)
    if as_number(response.get("created_at")) is None:
        return Evidence(shown(response, "created_at"), "a number", number)
    blank = (key for key in ("id", "model", "status") if not as_text(response.get(key)))
    return next((Evidence(shown(response, key), "a non-empty string", number) for key in blank), None)


@responses_rule(
    "error", breaks="Typed clients reject the reply, and loops that branch on the status take no branch."
)
def responses_status_is_standard(seen: Reading) -> Evidence | None:
    """`status` is one of the values that the contract defines."""
    status = as_text(as_object(seen.wire.response).get("status"))
    if status and status not in STATUSES:
        return Evidence(f"status: {excerpt(status)}", f"one of {', '.join(STATUSES)}", seen.wire.number)
    return None


@responses_rule("warning", breaks="The agent cannot tell a limit, which it could raise, from a filter.")
def responses_incomplete_gives_a_reason(seen: Reading) -> Evidence | None:
    """An incomplete response says why in `incomplete_details`."""
    response = as_object(seen.wire.response)
    if seen.reply.finish is Finish.LENGTH and not as_object(response.get("incomplete_details")).get("reason"):
        return Evidence(shown(response, "incomplete_details"), "a reason", seen.wire.number)
    return None


@responses_rule(
    "error", breaks="Agents go by the response's status, and accept half an answer or half a call."
)
def responses_cut_makes_it_incomplete(seen: Reading) -> Evidence | None:
    """A response that ends in a cut message or call, or gives a reason for a cut, is not `completed`."""
    wire: Wire = seen.wire
    if not (seen.reply.finished and wire.response):
        return None
    if as_object(wire.response.get("incomplete_details")).get("reason"):
        return Evidence(
            f"completed, with {shown(wire.response, 'incomplete_details')}", "incomplete", wire.number
        )
    for item in wire.output[-1:]:
        if type_of(item) in ("message", "function_call") and item.get("status") == "incomplete":
            return Evidence(f"completed, with an incomplete {item['type']}", "incomplete", wire.number)
    return None


@responses_rule(
    "error", breaks="The SDK crashes or finds no text, and the message is refused when sent back."
)
def responses_message_is_well_formed(seen: Reading) -> Evidence | None:
    """A message has the role `assistant` and a list of parts, with its text in `output_text` parts."""
    wire: Wire = seen.wire
    for message in of_type(wire.output, "message"):
        if message.get("role") != "assistant":
            return Evidence(f"a message with {shown(message, 'role')}", '"assistant"', wire.number)
        if (parts := as_objects(message.get("content"))) != message.get("content"):
            return Evidence(shown(message, "content"), "a list of parts", wire.number)
        for part in filter(is_malformed_part, parts):
            return Evidence(excerpt(part), "an output_text part with a string", wire.number)
    return None


@responses_rule("error", breaks="`json.loads(arguments)` raises TypeError.")
def responses_arguments_are_a_string(seen: Reading) -> Evidence | None:
    """A call's `arguments` is a string that holds JSON, not a JSON value."""
    for call in of_type(seen.wire.output, "function_call"):
        if call.get("arguments") is not None and type(call["arguments"]) is not str:
            return Evidence(shown(call, "arguments"), "a string", seen.wire.number)
    return None


@responses_rule("error", breaks="Clients that file items by id overwrite one, and the echo is refused.")
def responses_item_ids_are_distinct(seen: Reading) -> Evidence | None:
    """Two items of one type do not share an `id`."""
    call_ids: dict[tuple[str, str], str] = {}
    for item in seen.wire.output:
        key, call_id = (type_of(item), as_text(item.get("id"))), as_text(item.get("call_id"))
        # Calls that share their `call_id` too have a rule of their own.
        if key[1] and key in call_ids and not (call_id and call_id == call_ids[key]):
            return Evidence(f"two items with {shown(item, 'id')}", "an id each", seen.wire.number)
        call_ids[key] = call_id
    return None


@responses_rule(
    "warning", breaks="The SDK's parser takes the first, but `output_text` joins them and is not JSON."
)
def responses_json_answer_comes_once(seen: Reading) -> Evidence | None:
    """When JSON output was asked for, one final message holds it."""
    answers = final_answers(seen.wire.output) if seen.request.output else []
    if len(answers) > 1 and all(map(is_json, answers)):
        return Evidence(f"{len(answers)} messages that each hold JSON", "one", seen.wire.number)
    return None
