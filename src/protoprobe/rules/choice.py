"""The guarantees that a tool choice and the parallel switch give."""

import re

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.request import Tool
from protoprobe.core.rule import Evidence, rule
from protoprobe.rules.calls import finished_calls

_NAME_FIELD = re.compile(r'{\s*"name"\s*:\s*"([^"]{1,128})"')


@rule("error", breaks="An agent that counts on a call gets prose.")
def required_choice_makes_a_call(seen: Reading) -> Evidence | None:
    """When a call is required, a finished reply has at least one."""
    is_required = seen.request.tool_choice == "required" and not _wrote_a_call(seen)
    return _no_call(seen, "a tool call") if is_required else None


@rule("error", breaks="An agent that counts on a call gets raw call syntax, and the tool never runs.")
def forced_call_is_parsed(seen: Reading) -> Evidence | None:
    """When a call is required, the model's attempt at one is not returned as text."""
    is_required = seen.request.tool_choice == "required"
    return _no_call(seen, "a structured call") if is_required and _wrote_a_call(seen) else None


@rule("error", breaks="The agent runs the wrong tool, or none; extraction through a forced tool fails.")
def named_choice_calls_that_tool(seen: Reading) -> Evidence | None:
    """When the choice names a tool, the reply calls that tool and no other."""
    choice = seen.request.tool_choice
    if not isinstance(choice, Tool):
        return None
    for call in finished_calls(seen):
        if call.name != choice.name:
            return Evidence(f"a call to {excerpt(call.name)}", f"a call to {excerpt(choice.name)}")
    return _no_call(seen, f"a call to {excerpt(choice.name)}")


@rule("error", breaks="A tool runs that the application had ruled out, and a final answer never comes.")
def none_choice_makes_no_call(seen: Reading) -> Evidence | None:
    """When the choice is `none`, the reply has no tool call."""
    if seen.request.tool_choice == "none" and seen.reply.tool_calls:
        return Evidence(f"a call to {excerpt(seen.reply.tool_calls[0].name)}", "no call")
    return None


@rule("error", breaks="An agent that handles one call a turn leaves the others unanswered.")
def parallel_off_gives_one_call(seen: Reading) -> Evidence | None:
    """With parallel calls turned off, a reply has at most one call."""
    if seen.request.parallel is False and len(seen.reply.tool_calls) > 1:
        return Evidence(f"{len(seen.reply.tool_calls)} calls", "at most one")
    return None


def _no_call(seen: Reading, expected: str) -> Evidence | None:
    reply = seen.reply
    offered = seen.request.tools or seen.request.other_tools
    if (
        offered
        and reply.finished
        and not seen.may_be_cut_on_request
        and not (reply.tool_calls or reply.other_calls or reply.refusal)
    ):
        return Evidence(f"no call, and the text {excerpt(reply.text)}", expected)
    return None


def _wrote_a_call(seen: Reading) -> bool:
    named = _NAME_FIELD.findall(seen.reply.text)
    return any(seen.request.tool(name) for name in named)
