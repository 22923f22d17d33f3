"""What harms some real clients of a Chat stream, and not others."""

import re
from itertools import pairwise

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence, rule
from protoprobe.dialects.framing import DONE, text_of
from protoprobe.dialects.loose import shown
from protoprobe.dialects.openai_chat.envelope_rules import chat_rule
from protoprobe.dialects.openai_chat.reply import NAME, Wire

# Kept apart, since a pattern that begins with a literal is found ten times as fast.
_OTHER_FIELDS = [re.compile(p) for p in (rb"id:", rb"retry:", rb"event:[^\r\n]{0,200}+(?:\r\n|\n){2}")]


@chat_rule("error", breaks="The SDK's stream helper drops the piece, or the text after it, without a word.")
def chat_content_pieces_are_text(seen: Reading) -> Evidence | None:
    """Each streamed piece of `content` is a string or null."""
    for number, delta in seen.wire.deltas:
        if (piece := delta.get("content")) and type(piece) is not str:
            return Evidence(shown(delta, "content"), "a string", number)
    return None


@chat_rule("warning", breaks="The SDK converts it, but typed clients reject the chunk.")
def chat_call_index_is_a_number(seen: Reading) -> Evidence | None:
    """A tool-call delta's `index` is not in quotes."""
    for call in seen.wire.streamed_calls:
        number, delta = call.deltas[0]
        if call.index is not None and type(delta["index"]) is str:
            return Evidence(shown(delta, "index"), str(call.index), number)
    return None


@chat_rule("warning", breaks='LangChain appends them, and reports a reason such as "stopstop".')
def chat_finish_reason_is_sent_once(seen: Reading) -> Evidence | None:
    """Only one chunk gives the finish reason."""
    for (_, first), (number, second) in pairwise(seen.wire.finish_reasons):
        if first == second:
            return Evidence(f"{excerpt(second)} again", "the reason in one chunk", number)
    return None


@chat_rule("warning", breaks="It is legal, but the SDK parses a strict call when the next opens, and raises.")
def chat_strict_calls_do_not_interleave(seen: Reading) -> Evidence | None:
    """The arguments of a strict tool are complete before the next call opens."""
    wire: Wire = seen.wire
    for call, following in pairwise(wire.streamed_calls):
        tool = seen.request.tool(str(next((name for _, name in call.pieces("name")), "")))
        late = (number for number, _ in call.pieces("arguments") if number > following.deltas[0][0])
        if tool and tool.strict and (number := next(late, None)) is not None:
            return Evidence(
                f"a piece of call {call.index} after the next opened", "one call at a time", number
            )
    return None


@rule(
    "warning",
    breaks="It is legal, but the SDK parses it as an empty event and raises, as do clients that are built on it.",
    dialects=[NAME, "openai-responses"],
)
def openai_event_has_data(seen: Reading) -> Evidence | None:
    """A block with no data has no `event:` or `retry:`, and none comes once an `id:` has been sent."""
    if not (seen.body.streamed and any(field.search(seen.exchange.body) for field in _OTHER_FIELDS)):
        return None
    has_id = False
    for block in re.sub(r"\r\n?", "\n", text_of(seen.exchange)).split("\n\n")[:-1]:
        fields = {name: value.strip() for name, _, value in (ln.partition(":") for ln in block.split("\n"))}
        has_id = bool(fields.get("id", has_id))
        if fields.get("data") == DONE:
            break
        if "data" not in fields and (has_id or fields.get("event") or fields.get("retry")):
            return Evidence(excerpt(block) + " after an id" * has_id, "a block with data")
    return None
