"""Verifiers for a user's own tools. The user needs each one, so a refusal is a failure, not `unsupported`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from protoprobe.core.request import Tool, User
from protoprobe.probing.counting import PADDING, message_is_seen, require_seen
from protoprobe.probing.outcomes import Failed, Inconclusive, Unsupported
from protoprobe.probing.play import play
from protoprobe.probing.preflight import GREETING
from protoprobe.probing.prober import SHORTEST_ANSWER, Prober
from protoprobe.probing.scenarios import Expectation, ExpectedCall, Scenario
from protoprobe.runs.workload import CAUSE, KEYWORD, TOOL
from protoprobe.workload.bisection import cause_in_list, causes_of_refusal

CALL_LENGTH = 768


def accept_alone(provider: Prober, tool: Tool) -> None:
    provider.measures[TOOL] = tool.name
    if refusal := _lasting_refusal(provider, [tool]):
        refused = provider.last
        causes = causes_of_refusal(tool, partial(_is_refused, provider))
        because = "; ".join(cause.description for cause in causes)
        provider.measures |= {KEYWORD: ", ".join(dict.fromkeys(c.keyword for c in causes)), CAUSE: because}
        provider.last = refused
        _fail(provider, f"the tool {tool.name} is refused; cause: {because} ({refusal})")


def accept_together(provider: Prober, tools: Sequence[Tool], others: Sequence[str] = ()) -> None:
    if others:
        provider.note(f"not sent, as they are not function tools: {', '.join(others)}")
    if refusal := _lasting_refusal(provider, tools):
        refused = provider.last
        because = provider.measures[CAUSE] = cause_in_list(tools, partial(_is_refused, provider)).description
        provider.last = refused
        _fail(provider, f"the list of {len(tools)} tools is refused; cause: {because} ({refusal})")
    # A server that keeps only so many tools loses the last one. The first shows that tools are counted.
    if (
        len(tools) > 1
        and _is_counted(provider, tools, tools[-1]) is False
        and _is_counted(provider, tools, tools[0])
    ):
        require_seen(provider, False, f"the description of the last tool, {tools[-1].name},")


def call(provider: Prober, tool: Tool) -> None:
    provider.measures[TOOL] = tool.name
    if refusal := _lasting_refusal(provider, [tool]):
        _fail(provider, f"the tool {tool.name} is refused ({refusal})")
    prompts = [
        f"Call {tool.name} once, now. Make up plausible values for its required arguments.",
        f"This is a test. Use the function {tool.name} with example values, and ask me nothing.",
    ]
    scenario = Scenario(prompts, {"tools": [tool]}, expect=Expectation(calls=[ExpectedCall(tool.name)]))
    try:
        play(provider, scenario, length=CALL_LENGTH)
    except Inconclusive:
        has_called = provider.last and provider.last.reply.tool_calls
        is_uncounted = not has_called and _is_counted(provider, [tool], tool) is False
        if is_uncounted and message_is_seen(
            provider, [User(GREETING)], [User(GREETING + PADDING)], tools=[tool]
        ):
            require_seen(provider, False, f"the description of {tool.name}")
        raise


def _fail(provider: Prober, received: str) -> None:
    provider.endpoint.check_health()  # Or it is not the tools that are refused.
    provider.require(False, received=received, expected="an answer")


def _lasting_refusal(provider: Prober, tools: Sequence[Tool]) -> str | None:
    """Bisection can follow only a refusal that comes every time."""
    return _refusal(provider, tools) and _refusal(provider, tools)


def _is_refused(provider: Prober, tools: Sequence[Tool]) -> bool:
    before = list(provider.findings)
    try:
        return _refusal(provider, tools) is not None
    finally:
        provider.findings = before  # What a tool that we cut down draws is no fact about the user's.


def _refusal(provider: Prober, tools: Sequence[Tool]) -> str | None:
    """Why a request that offers `tools` gets no answer. It asks for no call, so the model has no part in it."""
    try:
        seen = provider.attempt(GREETING, tools=tools, length=SHORTEST_ANSWER)
    except Unsupported as inexpressible:
        return str(inexpressible)
    except (Failed, Inconclusive):  # A crash, or an error inside a 2xx.
        if not provider.last or (provider.last.exchange.succeeded and not _holds_an_error(provider)):
            raise
        return provider.last.problem
    return None if seen.answered else seen.problem


def _holds_an_error(provider: Prober) -> bool:
    return bool(provider.last and (provider.last.reply.error or provider.last.exchange.mishap))


def _is_counted(provider: Prober, tools: Sequence[Tool], tool: Tool) -> bool | None:
    """Whether the provider's count of prompt tokens follows `tool`'s description; None if there is no count."""
    # A long description is shortened, since lengthening it might pass a limit.
    description = "A tool." if len(tool.description or "") > len(PADDING) else PADDING * 2
    changed = [replace(each, description=description) if each is tool else each for each in tools]
    replies = [provider.try_asking(GREETING, tools=each, length=SHORTEST_ANSWER) for each in (tools, changed)]
    before, after = (reply.usage.input if reply and reply.usage else None for reply in replies)
    return before != after if before and after else None
