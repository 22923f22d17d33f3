"""Verifiers for output that meets the token limit."""

import re
from collections.abc import Sequence
from typing import Unpack

from protoprobe.agent.client import Prompt
from protoprobe.core.jsontext import excerpt
from protoprobe.core.reply import Finish, Reply
from protoprobe.probing.asking import AskOptions
from protoprobe.probing.outcomes import Inconclusive
from protoprobe.probing.prober import SHORTEST_ANSWER, Prober, usable_calls

# No tokenizer averages more characters than this to a token of ordinary output.
MOST_CHARACTERS_PER_TOKEN = 10
_AT_LEAST_A_TOKEN = re.compile(r"\w+|[^\w\s]+")


def output_of(reply: Reply) -> str:
    return reply.text + "".join(call.raw for call in reply.tool_calls)


def visible_tokens(reply: Reply) -> int:
    """The length of the text and calls, by the provider's count or else by an estimate on the low side."""
    estimate = len(_AT_LEAST_A_TOKEN.findall(output_of(reply)))
    if not (reply.usage and reply.usage.output) or (reply.reasoning and not reply.usage.reasoning):
        return estimate
    return max(0, reply.usage.output - reply.usage.reasoning) or estimate


def cut_short(
    provider: Prober, prompt: Prompt, control: Reply, shares: Sequence[float], **options: Unpack[AskOptions]
) -> None:
    """Ask again with limits at `shares` of the control's length, and check that a cut is owned up to.

    A model may stop by itself exactly at one limit, so it takes two different limits to show a lie.
    """
    length = visible_tokens(control)
    thought = max(0, ((control.usage and control.usage.output) or 0) - length) if _thinks(control) else 0
    limits = dict.fromkeys(
        thought + max(SHORTEST_ANSWER + n, int(length * share)) for n, share in enumerate(shares)
    )
    provider.assume(max(limits) < thought + length, "the model's whole answer is too short to cut")
    unreported: dict[int, Reply] = {}
    for limit in limits:
        reply = provider.ask(prompt, **(options | {"max_tokens": limit}))
        if provider.has_failed:
            return
        size = len(output_of(reply))
        provider.require(
            size <= limit * MOST_CHARACTERS_PER_TOKEN or reply.usage,
            received=f"{size} characters under a limit of {limit} tokens",
            expected="output within the limit",
        )
        if reply.finish is Finish.LENGTH and (size or not _thinks(reply)):
            return
        if reply.finished and _stops_at_the_limit(reply, limit, control):
            unreported[limit] = reply
        provider.require(
            len({output_of(each) for each in unreported.values()}) < 2,
            received=f"{excerpt(output_of(reply))} as finished; it stops at each limit of {list(unreported)} tokens",
            expected="the finish reason for length",
        )
    raise Inconclusive("the limit never fell inside the model's output")


def is_cut_early(reply: Reply, limit: int) -> bool:
    """Whether a reply claims to have met `limit`, although both its count and its size are far below it."""
    usage = reply.usage
    if reply.finish is not Finish.LENGTH or not (usage and usage.output) or _thinks(reply):
        return False
    # Hidden reasoning may show only in the total.
    spent = max(usage.output, (usage.total or 0) - (usage.input or 0))
    is_whole = len(usable_calls(reply)) == len(reply.tool_calls)
    return is_whole and spent < limit / 2 and 0 < len(output_of(reply)) < limit


def _thinks(reply: Reply) -> bool:
    return bool(reply.reasoning or (reply.usage and reply.usage.reasoning))


def _stops_at_the_limit(reply: Reply, limit: int, control: Reply) -> bool:
    if reply.usage and reply.usage.output:
        return reply.usage.output == limit
    output = output_of(reply)
    return 0 < len(output) < len(output_of(control)) and output_of(control).startswith(output)
