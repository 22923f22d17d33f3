"""What a Chat response holds that nobody asked for."""

from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence
from protoprobe.dialects.loose import as_objects, shown
from protoprobe.dialects.openai_chat.envelope_rules import chat_rule


@chat_rule("warning", breaks="Code that reads `chunk.choices[0]` raises IndexError.")
def chat_usage_chunk_is_asked_for(seen: Reading) -> Evidence | None:
    """A chunk with usage and no choice comes only when the request asked for usage."""
    for number, chunk in seen.wire.documents if seen.body.streamed and not seen.request.stream_usage else ():
        if chunk.get("usage") and not chunk.get("choices"):
            return Evidence("a usage chunk with no choice", "none", number)
    return None


@chat_rule("warning", breaks="Clients that go by which member is present take it for a custom call.")
def chat_call_has_one_kind(seen: Reading) -> Evidence | None:
    """A function call has no `custom` member."""
    deltas = [delta for call in seen.wire.streamed_calls for delta in call.deltas]
    for number, call in deltas or [(0, call) for call in as_objects(seen.wire.message.get("tool_calls"))]:
        if call.get("type") == "function" and call.get("custom") is not None:
            return Evidence(shown(call, "custom"), "only `function`", number)
    return None
