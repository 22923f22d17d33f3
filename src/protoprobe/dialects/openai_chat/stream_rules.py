"""The grammar of a Chat stream."""

from bisect import bisect_right
from itertools import pairwise

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence
from protoprobe.dialects.loose import as_object, as_text, shown
from protoprobe.dialects.openai_chat.envelope_rules import chat_rule
from protoprobe.dialects.openai_chat.reply import Numbered, Wire


@chat_rule("error", breaks="The SDK's stream helper raises TypeError.")
def chat_chunk_has_choices(seen: Reading) -> Evidence | None:
    """Each chunk has a `choices` list, even an empty one."""
    for number, chunk in seen.wire.documents if seen.body.streamed else ():
        if type(chunk.get("choices")) is not list and chunk.get("object") == "chat.completion.chunk":
            return Evidence(shown(chunk, "choices"), "a list", number)
    return None


@chat_rule("error", breaks="The SDK's stream helper raises AttributeError.")
def chat_choice_has_a_delta(seen: Reading) -> Evidence | None:
    """Each streamed choice has a `delta`, even an empty one."""
    wire: Wire = seen.wire
    choices = wire.choices if seen.body.streamed else ()
    bare = [(number, choice) for number, choice in choices if type(choice.get("delta")) is not dict]
    chunks = dict(wire.documents) if bare else {}
    for number, choice in bare:
        # The SDK skips chunks of another `object`, which is how Azure's filter chunks get by.
        if chunks[number].get("object"):
            return Evidence(f"a choice with {shown(choice, 'delta')}", "a delta object", number)
    return None


@chat_rule("error", breaks="The SDK's stream helper raises TypeError.")
def chat_call_delta_has_an_index(seen: Reading) -> Evidence | None:
    """Each tool-call delta has an integer `index`."""
    for call in seen.wire.streamed_calls:
        if call.index is None:
            number, delta = call.deltas[0]
            return Evidence(f"a delta with {shown(delta, 'index')}", "an integer index", number)
    return None


@chat_rule("error", breaks="Clients glue the calls into one, with both names and both argument strings.")
def chat_calls_have_their_own_index(seen: Reading) -> Evidence | None:
    """Each streamed call has an `index` of its own."""
    for first, second in pairwise(seen.wire.streamed_calls):
        if first.index == second.index is not None:
            return Evidence(f"a second call on index {first.index}", "a new index", second.deltas[0][0])
    return None


@chat_rule("error", breaks="The SDK uses the index as a list position and raises IndexError.")
def chat_call_indexes_count_from_zero(seen: Reading) -> Evidence | None:
    """Streamed calls open in the order 0, 1, 2, with no gap."""
    opened = sorted(
        (call.deltas[0][0], call.index) for call in seen.wire.streamed_calls if call.index is not None
    )
    indexes = list(dict.fromkeys(index for _, index in opened))
    for position, index in enumerate(indexes):
        if index != position:
            number = next(number for number, opening in opened if opening == index)
            return Evidence(f"indexes {indexes}", str(list(range(len(indexes)))), number)
    return None


@chat_rule("error", breaks="The SDK's stream helper raises AttributeError.")
def chat_call_opens_with_a_function(seen: Reading) -> Evidence | None:
    """A call's first delta has a `function` object."""
    for call in seen.wire.streamed_calls:
        number, delta = call.deltas[0]
        if type(delta.get("function")) is not dict and not call.is_custom:
            return Evidence(excerpt(delta), "a delta with a function", number)
    return None


@chat_rule("warning", breaks="Clients that take the name and id from the first delta get a part, or nothing.")
def chat_call_opens_with_id_and_name(seen: Reading) -> Evidence | None:
    """A call's id and its whole name come in its first delta."""
    for call in seen.wire.streamed_calls:
        number, delta = call.deltas[0]
        names = {as_text(name) for _, name in call.pieces("name")}
        if names - {as_text(as_object(delta.get("function")).get("name"))} or (
            call.id and not delta.get("id")
        ):
            return Evidence(excerpt(delta), "the id and the whole name", number)
    return None


@chat_rule("error", breaks="The SDK appends each one, and the tool's name comes out doubled.")
def chat_call_name_is_sent_once(seen: Reading) -> Evidence | None:
    """A streamed call's name is not repeated."""
    for call in seen.wire.streamed_calls:
        for (_, first), (number, second) in pairwise(call.pieces("name")):
            if first == second:
                return Evidence(f"name: {excerpt(second)} again", "the name in the first delta only", number)
    return None


@chat_rule("error", breaks="The SDK appends the ids, and other clients open a call for each.")
def chat_call_id_is_stable(seen: Reading) -> Evidence | None:
    """A streamed call keeps one id."""
    for call in seen.wire.streamed_calls:
        for number, delta in call.deltas:
            if as_text(delta.get("id")) not in ("", call.id):
                return Evidence(shown(delta, "id"), f"{excerpt(call.id)} or no id", number)
    return None


@chat_rule(
    "note", breaks="The SDK appends each one, so the id that it sends back is longer than the original."
)
def chat_call_id_is_sent_once(seen: Reading) -> Evidence | None:
    """A streamed call's id is not repeated."""
    for call in seen.wire.streamed_calls:
        repeats = [number for number, delta in call.deltas if call.id and delta.get("id") == call.id][1:]
        if repeats:
            return Evidence(f"id: {excerpt(call.id)} again", "the id in the first delta only", repeats[0])
    return None


@chat_rule("error", breaks="The SDK's stream helper raises AssertionError.")
def chat_call_type_is_not_blanked(seen: Reading) -> Evidence | None:
    """Later deltas of a call leave `type` out or repeat it; they do not make it null or empty."""
    for call in seen.wire.streamed_calls:
        opened_as = call.deltas[0][1].get("type")
        for number, delta in call.deltas[1:] if opened_as else ():
            if delta.get("type", opened_as) != opened_as:
                return Evidence(shown(delta, "type"), f"{excerpt(opened_as)} or no type", number)
    return None


@chat_rule("error", breaks="Clients join the pieces into text that is not JSON.")
def chat_argument_pieces_are_new_text(seen: Reading) -> Evidence | None:
    """Each piece of a call's arguments is new text: no resend of what came before, and no `{}` placeholder."""
    function_calls = (call for call in seen.wire.streamed_calls if not call.is_custom)
    for streamed, call in zip(function_calls, seen.reply.tool_calls, strict=False):
        pieces = [(number, as_text(piece)) for number, piece in streamed.pieces("arguments")]
        if call.arguments is not None or len(pieces) < 2:
            continue
        number, last = pieces[-1]
        if pieces[0][1] == "{}":
            return Evidence(f'"{{}}" and then {excerpt(pieces[1][1])}', "no placeholder", pieces[0][0])
        is_cumulative = len(pieces) > 2 and all(b.startswith(a) for (_, a), (_, b) in pairwise(pieces))
        if last.endswith("}") and (is_cumulative or last == "".join(piece for _, piece in pieces[:-1])):
            return Evidence(f"{excerpt(last)}, which repeats earlier pieces", "only new text", number)
    return None


@chat_rule("error", breaks="Clients stop reading at the finish reason and lose the rest.")
def chat_output_ends_at_the_finish(seen: Reading) -> Evidence | None:
    """No text or call follows the chunk that gives the finish reason."""
    wire: Wire = seen.wire
    finished_at = next((number for number, choice in wire.finishes if choice["finish_reason"]), None)
    for number, delta in () if finished_at is None else _after(finished_at, wire.deltas):
        if delta.get("content") or delta.get("tool_calls"):
            return Evidence(f"{excerpt(delta)} after the finish reason", "no more output", number)
    return None


@chat_rule("error", breaks="The last reason wins, so a turn with calls looks like a final answer.")
def chat_finish_reason_is_stable(seen: Reading) -> Evidence | None:
    """A stream gives one finish reason, not two different ones."""
    for (_, first), (number, second) in pairwise(seen.wire.finish_reasons):
        # A filter that runs behind the stream, as Azure's can, has the last word.
        if second not in (first, "content_filter"):
            return Evidence(f"{excerpt(first)} and then {excerpt(second)}", "one finish reason", number)
    return None


@chat_rule("warning", breaks="Typed clients reject the chunk, and some take an empty reason for the end.")
def chat_unset_fields_are_null(seen: Reading) -> Evidence | None:
    """A role or finish reason that is not set is null or absent, not an empty string."""
    wire: Wire = seen.wire
    for holders, key in ((wire.finishes, "finish_reason"), (wire.roles if wire.deltas else [], "role")):
        for number, holder in holders:
            if holder.get(key) == "":
                return Evidence(shown(holder, key), "null", number)
    return None


@chat_rule(
    "warning", breaks='The SDK\'s stream helper appends them: "assistantassistant" is no role to send back.'
)
def chat_role_is_sent_once(seen: Reading) -> Evidence | None:
    """Only one delta gives the role."""
    numbers = [number for number, delta in seen.wire.roles if delta["role"]]
    return Evidence(f"a role in {len(numbers)} deltas", "one", numbers[1]) if len(numbers) > 1 else None


@chat_rule("warning", breaks="Clients that group chunks by id see many replies.")
def chat_chunk_id_is_stable(seen: Reading) -> Evidence | None:
    """All chunks of one reply share an `id`."""
    first = next((chunk["id"] for _, chunk in seen.wire.documents if chunk.get("id")), None)
    for number, chunk in seen.wire.documents:
        if (id := chunk.get("id")) != first and id:
            return Evidence(f"id: {excerpt(id)}", excerpt(first), number)
    return None


@chat_rule("warning", breaks="Clients that wait for the marker report a broken connection.")
def chat_stream_ends_with_done(seen: Reading) -> Evidence | None:
    """A stream ends with `data: [DONE]`."""
    if seen.body.streamed and seen.body.done_at is None:
        return Evidence("no [DONE]", "data: [DONE]", seen.body.events[-1].number)
    return None


@chat_rule("error", breaks="Clients stop reading at the marker and lose the rest.")
def chat_done_comes_last(seen: Reading) -> Evidence | None:
    """No choice follows `data: [DONE]`."""
    done_at, choices = seen.body.done_at, seen.wire.choices
    if done_at is not None and choices and choices[-1][0] > done_at:
        return Evidence("chunks after [DONE]", "[DONE] last", done_at)
    return None


@chat_rule(
    "warning", breaks="Clients that add the counts up overstate them; the SDK forgets counts sent early."
)
def chat_usage_comes_once_and_last(seen: Reading) -> Evidence | None:
    """A stream gives its usage once, at the top level of its last chunk."""
    wire: Wire = seen.wire
    options = as_object(as_object(seen.exchange.request_body).get("stream_options"))
    numbers = [number for number, _ in wire.usages]
    if len(numbers) > 1 and not options.get("continuous_usage_stats"):
        return Evidence(f"usage on {len(numbers)} chunks", "usage on the last only", numbers[0])
    if numbers and any("delta" in choice for _, choice in _after(numbers[-1], wire.choices)):
        return Evidence("a choice after the usage", "usage last", numbers[-1])
    inside = (number for number, choice in (() if numbers else wire.choices) if choice.get("usage"))
    return next(
        (Evidence("usage inside a choice", "usage at the top level", number) for number in inside), None
    )


def _after(number: int, parts: Numbered) -> Numbered:
    return parts[bisect_right(parts, number, key=lambda part: part[0]) :]
