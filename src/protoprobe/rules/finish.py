"""Whether a reply tells the truth about how it ended."""

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.reply import Finish
from protoprobe.core.rule import Evidence, On, rule

# Servers count end-of-text tokens differently, and speculative decoding overshoots by a step.
LIMIT_SLACK = 8


@rule("error", breaks="A reply that was cut off cannot be told from a complete one.")
def finish_is_given(seen: Reading) -> Evidence | None:
    """A reply says why it ended."""
    if seen.reply.finish is None:
        return Evidence("no finish reason", "a finish reason", seen.body.events[-1].number)
    return None


@rule(
    "error", breaks="Loops that go by the finish reason take the turn for a final answer and skip the calls."
)
def finish_reports_the_calls(seen: Reading) -> Evidence | None:
    """A reply in which the model chose to call tools says so in its finish reason."""
    # OpenAI itself ends a forced call with a plain stop.
    is_excused = seen.request.forces_call or not seen.traits.finish_marks_calls
    if seen.reply.tool_calls and seen.reply.finish is Finish.STOP and not is_excused:
        return Evidence("a plain stop beside tool calls", "the finish reason for calls")
    return None


@rule("error", breaks="Loops wait for a call that is not there: they crash or spin.")
def finish_for_calls_has_a_call(seen: Reading) -> Evidence | None:
    """A finish reason that announces tool calls comes with at least one."""
    if seen.reply.finish is Finish.CALLS and not (seen.reply.tool_calls or seen.reply.other_calls):
        return Evidence("the finish reason for calls, and no call", "a call")
    return None


@rule("error", breaks="The agent takes a cut call for a complete one, and never raises the limit.")
def cut_call_is_reported(seen: Reading) -> Evidence | None:
    """When the token limit falls inside a call, the finish reason says so."""
    reply, limit = seen.reply, seen.request.max_tokens
    used = reply.usage and reply.usage.output
    is_broken = reply.tool_calls and reply.tool_calls[-1].arguments is None
    if is_broken and reply.finished and limit and used and limit <= used <= limit + LIMIT_SLACK:
        received = f"{excerpt(reply.tool_calls[-1].raw)} as finished, after {used} of {limit} tokens"
        return Evidence(received, "the finish reason for length")
    return None


@rule("error", breaks="Cost and latency have no bound.")
def token_limit_is_kept(seen: Reading) -> Evidence | None:
    """The output is no longer than the token limit."""
    reply, limit = seen.reply, seen.request.max_tokens
    # Some providers leave reasoning out of the limit, and hosted tools run several turns under it.
    if not (limit and reply.usage and reply.usage.output) or reply.reasoning or seen.request.other_tools:
        return None
    used = reply.usage.output - reply.usage.reasoning
    return Evidence(f"{used} tokens", f"at most {limit}") if used > limit + LIMIT_SLACK else None


@rule("warning", breaks="The output is paid for and never seen.")
def output_is_not_swallowed(seen: Reading) -> Evidence | None:
    """Output that is counted is also returned."""
    reply = seen.reply
    if reply.finish is Finish.STOP and reply.is_empty and reply.usage and not reply.signature:
        used = (reply.usage.output or 0) - reply.usage.reasoning
        if used > LIMIT_SLACK:
            return Evidence(f"nothing, for {used} output tokens", "the text that was generated")
    return None


@rule("note", breaks="The agent has nothing to show or run.")
def reply_is_not_empty(seen: Reading) -> Evidence | None:
    """A finished reply has text or a call."""
    if seen.reply.finish is Finish.STOP and seen.reply.is_empty and not seen.may_be_cut_on_request:
        return Evidence("no text and no call", "some output")
    return None


@rule("note", breaks="The turn has to be tried again.")
def generation_succeeds(seen: Reading) -> Evidence | None:
    """The model's output is one that the provider can use."""
    if seen.reply.finish is Finish.FAILED:
        return Evidence("a finish reason that reports a failed generation", "a normal finish")
    return None


@rule("note", breaks="Clients do not retry a 4xx, although another try would often work.", on=On.FAILURE)
def failed_generation_is_not_a_bad_request(seen: Reading) -> Evidence | None:
    """Output that the provider cannot use is the model's doing, even where it is reported as a bad request."""
    return Evidence(seen.problem) if seen.reply.finish is Finish.FAILED else None
