"""Token counts."""

from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence, rule


@rule("warning", breaks="Cost tracking and context budgets go blind.")
def usage_is_given_when_asked(seen: Reading) -> Evidence | None:
    """A stream that was asked for usage gives it."""
    if seen.request.stream and seen.request.stream_usage and seen.reply.finish and not seen.reply.usage:
        return Evidence("no usage", "token counts", seen.body.events[-1].number)
    return None


@rule("warning", breaks="Cost tracking and context budgets are wrong.")
def usage_is_not_zero(seen: Reading) -> Evidence | None:
    """A reply that has output does not count zero tokens."""
    usage = seen.reply.usage
    if usage and (seen.reply.text or seen.reply.tool_calls) and 0 in (usage.input, usage.output):
        return Evidence(f"{usage.input} tokens in and {usage.output} out", "counts above zero")
    return None


@rule("warning", breaks="Cost that is worked out from the parts is wrong.")
def usage_adds_up(seen: Reading) -> Evidence | None:
    """The total is the input plus the output, and the output includes the reasoning."""
    usage = seen.reply.usage
    if not usage or usage.input is None or usage.output is None:
        return None
    if usage.total is not None and usage.total != usage.input + usage.output:
        return Evidence(f"a total of {usage.total}", f"{usage.input} + {usage.output}")
    if usage.reasoning > usage.output:
        return Evidence(f"{usage.reasoning} reasoning tokens", f"no more than the {usage.output} of output")
    return None
