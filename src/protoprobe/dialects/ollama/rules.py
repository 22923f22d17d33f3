"""What an Ollama response must look like, and the grammar of its stream."""

import re
from functools import partial

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence, On, rule
from protoprobe.dialects.loose import as_object, as_objects, as_text, shown
from protoprobe.dialects.ollama.reply import FINISHES, NAME, Lines

ollama_rule = partial(rule, dialects=[NAME])

_BLANK_LINE = re.compile(rb"^[ \t\r]*\n", re.MULTILINE)


@ollama_rule("error", breaks="The SDK raises a validation error.")
def ollama_reply_has_a_message(seen: Reading) -> Evidence | None:
    """A reply, and each line of a stream, has a `message` object."""
    for number, line in seen.wire:
        if type(line.get("message")) is not dict:
            return Evidence(shown(line, "message"), "a message object", number)
    return None


@ollama_rule("error", breaks="The SDK raises a validation error, or the turn goes back under the wrong role.")
def ollama_role_is_assistant(seen: Reading) -> Evidence | None:
    """Each message has the role `assistant`."""
    for number, message in _messages(seen):
        # The SDK takes an empty role, which does no harm on a line that carries nothing.
        is_harmless = message.get("role") == "" and not any(message.values())
        if message.get("role") != "assistant" and not is_harmless:
            return Evidence(shown(message, "role"), 'role: "assistant"', number)
    return None


@ollama_rule("error", breaks="The SDK raises a validation error.")
def ollama_message_is_well_typed(seen: Reading) -> Evidence | None:
    """`content` and `thinking` are strings, and `tool_calls` is a list of objects."""
    for number, message in _messages(seen):
        for key in ("content", "thinking"):
            if not isinstance(message.get(key), str | None):
                return Evidence(shown(message, key), "a string", number)
        if message.get("tool_calls") not in (None, as_objects(message.get("tool_calls"))):
            return Evidence(shown(message, "tool_calls"), "a list of objects", number)
    return None


@ollama_rule("warning", breaks="Typed clients reject the reply.")
def ollama_envelope_is_complete(seen: Reading) -> Evidence | None:
    """A reply has a `model` and a `created_at` time, both strings."""
    number, line = seen.wire[0]
    for key in ("model", "created_at"):
        if not as_text(line.get(key)):
            return Evidence(shown(line, key), "a non-empty string", number)
    return None


@ollama_rule("warning", breaks="Clients that branch on the reason take no branch.")
def ollama_done_reason_is_standard(seen: Reading) -> Evidence | None:
    """`done_reason` is one of the values that Ollama uses; after tool calls it is `stop`."""
    for number, line in seen.wire:
        if (reason := line.get("done_reason")) and as_text(reason) not in FINISHES:
            return Evidence(shown(line, "done_reason"), f"one of {', '.join(FINISHES)}", number)
    return None


@ollama_rule("error", breaks="Clients that wait for the flag report a broken stream.")
def ollama_finished_reply_is_done(seen: Reading) -> Evidence | None:
    """A reply that gives a `done_reason` also says `done: true`."""
    if seen.reply.finish and not any(line.get("done") is True for _, line in seen.wire):
        number, last = seen.wire[-1]
        return Evidence(shown(last, "done"), "done: true", number)
    return None


@ollama_rule("error", breaks="Clients stop reading at the flag and lose the rest.")
def ollama_output_ends_when_done(seen: Reading) -> Evidence | None:
    """No text or call follows the line that says `done: true`."""
    done_at = next((number for number, line in seen.wire if line.get("done") is True), None)
    for number, message in _messages(seen):
        if done_at is not None and number > done_at and (message.get("content") or message.get("tool_calls")):
            return Evidence(f"{excerpt(message)} after done: true", "no more output", number)
    return None


@ollama_rule("error", breaks="The SDK parses every line, and raises JSONDecodeError.")
def ollama_stream_has_no_blank_lines(seen: Reading) -> Evidence | None:
    """Every line of a stream holds an object."""
    if seen.body.streamed and (blank := _BLANK_LINE.search(seen.exchange.body)):
        return Evidence(f"a blank line at offset {blank.start()}", "one object on each line")
    return None


@ollama_rule("warning", breaks="Clients show no cause for the error.", on=On.FAILURE)
def ollama_error_has_an_envelope(seen: Reading) -> Evidence | None:
    """An error's body is `{"error": "…"}`, with the message as a string."""
    if any(as_text(line.get("error")) for _, line in seen.wire):
        return None
    return Evidence(excerpt(seen.exchange.body.decode(errors="replace")), "an error that is a string")


def _messages(seen: Reading) -> Lines:
    return [(n, as_object(line["message"])) for n, line in seen.wire if type(line.get("message")) is dict]
