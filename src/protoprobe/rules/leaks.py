"""What a server should have parsed out of the model's text."""

import re

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.request import Assistant
from protoprobe.core.rule import Evidence, rule
from protoprobe.core.schema import conforms
from protoprobe.parsing import REASONING_MARKERS, ParseError, find_markers, find_tool_calls

_CONTROL_TOKEN = re.compile(
    r"<\|(?:im_end|im_start|eot_id|eom_id|endoftext|end_of_text|start_header_id|channel|message|return|end|start)\|>"
    r"|<｜end▁of▁sentence｜>|<end_of_turn>|assistantfinal"
)


@rule("error", breaks="The tool never runs, or users see raw call syntax.")
def calls_are_parsed_out_of_text(seen: Reading) -> Evidence | None:
    """A well-formed call to a declared tool is returned as a call, not left in the text as markup."""
    if seen.request.tool_choice != "none" and _holds_a_sound_call(seen, seen.reply.text):
        return Evidence(f"the text {excerpt(seen.reply.text)}", "a structured call and no markup")
    return None


@rule("warning", breaks="Users see raw call syntax.")
def text_has_no_call_markup(seen: Reading) -> Evidence | None:
    """The text holds no call markup: neither a call that was forbidden nor one too broken to parse."""
    if not seen.request.tools or not _unprompted(seen, find_markers(seen.reply.text)):
        return None
    if calls_are_parsed_out_of_text(seen):
        return None
    return Evidence(f"the text {excerpt(seen.reply.text)}", "text with no markup")


@rule("error", breaks="The tool never runs, and the turn looks empty.")
def calls_are_parsed_out_of_reasoning(seen: Reading) -> Evidence | None:
    """A call that the model began while reasoning is returned as a call, and not left there as markup."""
    is_lost = not (seen.reply.tool_calls or seen.reply.text.strip()) and seen.request.tool_choice != "none"
    if is_lost and _holds_a_sound_call(seen, seen.reply.reasoning):
        return Evidence(f"the reasoning {excerpt(seen.reply.reasoning)}", "a structured call and no markup")
    return None


@rule("warning", breaks="Users who are shown the reasoning see raw call syntax.")
def parsed_calls_leave_the_reasoning(seen: Reading) -> Evidence | None:
    """The markup of a call that was returned is not also left in the reasoning."""
    if seen.reply.tool_calls and _holds_a_sound_call(seen, seen.reply.reasoning):
        return Evidence(f"the reasoning {excerpt(seen.reply.reasoning)}", "no markup")
    return None


@rule("error", breaks="Users see the model's framing, often with its private analysis.")
def text_has_no_control_tokens(seen: Reading) -> Evidence | None:
    """The text holds none of the model's control tokens."""
    if token := _unprompted(seen, _CONTROL_TOKEN.findall(seen.reply.text)):
        return Evidence(f"{excerpt(token)} in {excerpt(seen.reply.text)}", "text with no control tokens")
    return None


@rule("warning", breaks="Users see the reasoning, and parsers meet it before the answer.")
def text_has_no_reasoning_tags(seen: Reading) -> Evidence | None:
    """Reasoning is kept apart from the text, not left in it between tags."""
    present = [marker for pair in REASONING_MARKERS for marker in pair if marker in seen.reply.text]
    if (marker := _unprompted(seen, present)) and not reasoning_is_split_from_the_answer(seen):
        return Evidence(f"{excerpt(marker)} in {excerpt(seen.reply.text)}", "the answer alone")
    return None


@rule("error", breaks="Users see the reasoning, and with no opening tag not even a client can strip it.")
def reasoning_is_split_from_the_answer(seen: Reading) -> Evidence | None:
    """When the prompt opened the reasoning block, the server splits the output at the closing tag."""
    for opener, closer in REASONING_MARKERS:
        thought, found, answer = seen.reply.text.partition(closer)
        is_orphan = found and opener not in thought and "think" in closer.lower()
        if is_orphan and thought.strip() and answer.strip() and _unprompted(seen, [closer]):
            return Evidence(f"the text {excerpt(seen.reply.text)}", f"only what follows {closer}")
    return None


@rule("warning", breaks="Users see the reasoning as if it were the answer.")
def reasoning_is_not_repeated_in_text(seen: Reading) -> Evidence | None:
    """The text does not begin with a copy of the reasoning."""
    reasoning = seen.reply.reasoning.strip()
    # A short thought can simply be the answer.
    if len(reasoning) > 40 and seen.reply.text.lstrip().startswith(reasoning):
        return Evidence(f"{excerpt(reasoning)} in both", "each piece of text in one place")
    return None


def _holds_a_sound_call(seen: Reading, text: str) -> bool:
    """Whether a server's parser had no excuse. A model that botched the markup or the arguments gives it one."""
    if not (seen.request.tools and seen.reply.finished and _unprompted(seen, find_markers(text))):
        return False
    schemas = {tool.name: tool.parameters or {} for tool in seen.request.tools}
    try:
        calls = find_tool_calls(text, schemas)
    except ParseError:
        return False
    return bool(calls) and all(
        call.marked and not call.repairs and conforms(call.arguments, schemas[call.name]) for call in calls
    )


def _unprompted(seen: Reading, markers: list[str]) -> str | None:
    """The first marker that the conversation did not itself bring up."""
    if not markers:
        return None
    prompt = "".join(message.text for message in seen.request.messages if not isinstance(message, Assistant))
    return next((marker for marker in markers if marker not in prompt), None)
