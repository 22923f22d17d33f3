"""What every Chat response must look like, streamed or not."""

from functools import partial

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence, On, rule
from protoprobe.dialects.loose import as_object, as_objects, as_text, shown
from protoprobe.dialects.openai_chat.reply import FINISHES, NAME, Wire
from protoprobe.dialects.openai_chat.request import choices_asked

chat_rule = partial(rule, dialects=[NAME])


@chat_rule("error", breaks="Clients read `choices[0].message` and crash.")
def chat_reply_has_a_message(seen: Reading) -> Evidence | None:
    """A successful reply has a choice, and an unstreamed choice has a `message`."""
    wire: Wire = seen.wire
    if not wire.choices:
        return Evidence(excerpt(wire.documents[0][1]), "at least one choice")
    if not seen.body.streamed and not wire.message:
        return Evidence(excerpt(wire.choices[0][1]), "a choice with a message")
    return None


@chat_rule("error", breaks="The SDK's stream helper crashes, or drops the chunk and its piece of the answer.")
def chat_chunk_object_is_right(seen: Reading) -> Evidence | None:
    """Each chunk that carries output has `object: "chat.completion.chunk"`."""
    wire: Wire = seen.wire
    wrong = {n: chunk for n, chunk in wire.documents if chunk.get("object") != "chat.completion.chunk"}
    for number, delta in wire.deltas if wrong else ():
        if number in wrong and any(delta.values()):
            return Evidence(shown(wrong[number], "object"), '"chat.completion.chunk"', number)
    return None


@chat_rule("warning", breaks="Typed clients reject the reply, and logs cannot be traced to it.")
def chat_envelope_is_complete(seen: Reading) -> Evidence | None:
    """A reply has an `id`, a `model`, a `created` time and the right `object`."""
    wire: Wire = seen.wire
    if not wire.choices:
        return None
    number = wire.choices[0][0]
    document = next(document for n, document in wire.documents if n == number)
    for key, kind in (("id", str), ("model", str), ("created", int)):
        if type(document.get(key)) is not kind or document[key] == "":
            return Evidence(
                shown(document, key), "an integer" if kind is int else "a non-empty string", number
            )
    if not seen.body.streamed and document.get("object") != "chat.completion":
        return Evidence(shown(document, "object"), '"chat.completion"')
    return None


@chat_rule(
    "error", breaks="The SDK files deltas under the choice's index: it crashes or scatters the answer."
)
def chat_choice_index_is_right(seen: Reading) -> Evidence | None:
    """Choices are numbered from 0, and there are no more than were asked for."""
    wire: Wire = seen.wire
    asked = choices_asked(as_object(seen.exchange.request_body))
    for number, choice in wire.all_choices:
        if type(index := choice.get("index")) is not int or not 0 <= index < asked:
            return Evidence(f"a choice with {shown(choice, 'index')}", "index: 0", number)
    return None


@chat_rule("error", breaks="The assembled message has no valid role, so sending it back is refused.")
def chat_role_is_assistant(seen: Reading) -> Evidence | None:
    """The message, or a delta of the stream, gives the role `assistant`, and none gives another."""
    wire: Wire = seen.wire
    holders = wire.deltas if seen.body.streamed else [(0, wire.message)] if wire.message else []
    roles = [(number, holder["role"]) for number, holder in wire.roles if holder["role"]]
    if holders and not roles:
        return Evidence(shown(holders[0][1], "role"), 'role: "assistant"', holders[0][0])
    return next(
        (Evidence(f"role: {excerpt(r)}", '"assistant"', n) for n, r in roles if r != "assistant"), None
    )


@chat_rule("warning", breaks="Code that treats content as a string fails.")
def chat_content_is_text(seen: Reading) -> Evidence | None:
    """In a whole reply, `content` is a string or null."""
    content = seen.wire.message.get("content")
    if content is None or type(content) is str or seen.body.streamed:
        return None
    return Evidence(f"content: {excerpt(content)}", "a string or null")


@chat_rule("error", breaks="Clients iterate over the calls and crash, or miss them.")
def chat_calls_are_a_list(seen: Reading) -> Evidence | None:
    """`tool_calls` is a list of objects, or null."""
    wire: Wire = seen.wire
    for number, holder in wire.call_holders:
        calls = holder["tool_calls"]
        if type(calls) is not list or len(as_objects(calls)) != len(calls):
            return Evidence(shown(holder, "tool_calls"), "a list of objects", number)
    return None


@chat_rule(
    "error", breaks="Clients that dispatch on the type skip the call, and strict servers refuse its echo."
)
def chat_call_type_is_function(seen: Reading) -> Evidence | None:
    """Each tool call has `type: "function"`."""
    for call in as_objects(seen.wire.message.get("tool_calls")):
        if call.get("type") not in ("function", "custom"):
            return Evidence(f"a call with {shown(call, 'type')}", 'type: "function"')
    return None


@chat_rule("error", breaks="`json.loads(arguments)` raises TypeError, or the SDK loses the arguments.")
def chat_arguments_are_a_string(seen: Reading) -> Evidence | None:
    """`function.arguments` is a string that holds JSON, not a JSON value."""
    wire: Wire = seen.wire
    values = [piece for call in wire.streamed_calls for piece in call.pieces("arguments")] or [
        (0, as_object(call.get("function")).get("arguments"))
        for call in as_objects(wire.message.get("tool_calls"))
    ]
    for number, value in values:
        if value is not None and type(value) is not str:
            return Evidence(f"arguments: {excerpt(value)}", "a string", number)
    return None


@chat_rule(
    "error", breaks="Typed clients reject the reply, and loops that branch on the reason take no branch."
)
def chat_finish_reason_is_standard(seen: Reading) -> Evidence | None:
    """`finish_reason` is one of the values that the contract defines."""
    for number, choice in seen.wire.finishes:
        if (reason := choice.get("finish_reason")) and as_text(reason) not in FINISHES:
            return Evidence(shown(choice, "finish_reason"), f"one of {', '.join(FINISHES)}", number)
    return None


@rule(
    "warning",
    breaks="Clients show no cause for the error.",
    on=On.FAILURE,
    dialects=[NAME, "openai-responses"],
)
def openai_error_has_an_envelope(seen: Reading) -> Evidence | None:
    """An error's body is `{"error": {"message": …}}`."""
    document = seen.body.events[0].value if seen.body.events else None
    if as_text(as_object(as_object(document).get("error")).get("message")):
        return None
    return Evidence(
        excerpt(document or seen.exchange.body.decode(errors="replace")), "an error object with a message"
    )
