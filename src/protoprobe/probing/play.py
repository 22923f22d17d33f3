"""The verifier for a scenario. The rules give the failures; `expect` only says when the scenario has been shown."""

from typing import NamedTuple, Unpack

from protoprobe.core.jsontext import Json, excerpt, is_json, loads, same_json
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import Call, ToolChoice
from protoprobe.core.schema import violations
from protoprobe.probing.asking import AskOptions
from protoprobe.probing.outcomes import Failed, Inconclusive
from protoprobe.probing.prober import Prober
from protoprobe.probing.scenarios import ExpectedCall, Scenario


class Shortfall(NamedTuple):
    received: str
    expected: str


def play(provider: Prober, scenario: Scenario, **options: Unpack[AskOptions]) -> Reply:
    """The first reply that meets the scenario's `expect`, over its wordings and then with the call forced."""
    options = scenario.options | options
    uncalled = []
    for prompt in scenario.conversations:
        reply = provider.ask(prompt, **options)
        if not (missed := _compare(provider, reply, scenario, options)):
            return reply
        if not _has_every_name(reply, scenario):
            uncalled.append(prompt)
    unforced = provider.last
    choice = _forcing_choice(scenario, options)
    if choice and len(uncalled) == len(scenario.conversations):
        forced = provider.try_asking(uncalled[0], **(options | {"tool_choice": choice}))
        if forced and not _compare(provider, forced, scenario, options):
            provider.note("the expected call only when it was forced")
            return forced
    assert missed
    provider.last = unforced
    provider.note(*missed)
    raise Inconclusive(f"the model gave {missed.received}; expected {missed.expected}")


def _compare(provider: Prober, reply: Reply, scenario: Scenario, options: AskOptions) -> Shortfall | None:
    if provider.has_failed:
        raise Failed
    expect = scenario.expect
    if not _is_complete(reply, options):
        return Shortfall(f"a reply that ends with {reply.finish or 'no reason'}", "a finished reply")
    if expect.calls is not None and not _pair_off(expect.calls, reply.tool_calls):
        return Shortfall(_shown(reply.tool_calls, reply.text), _shown(expect.calls))
    if expect.calls and (misfit := _invalid_call(reply, options)):
        return misfit
    if expect.output is not None and not (is_json(reply.text) and _has(loads(reply.text), expect.output)):
        return Shortfall(_shown(reply.tool_calls, reply.text), f"JSON with {excerpt(expect.output)}")
    for words in [expect.text_contains] if isinstance(expect.text_contains, str) else expect.text_contains:
        if words.casefold() not in reply.text.casefold():
            return Shortfall(_shown(reply.tool_calls, reply.text), f"text with {excerpt(words)}")
    if reply.finished and not (reply.text.strip() or reply.tool_calls):
        return Shortfall(f"the refusal {excerpt(reply.refusal)}" if reply.refusal else "nothing", "an answer")
    return None


def _is_complete(reply: Reply, options: AskOptions) -> bool:
    """A cut counts where the scenario set the limit, or where it is only prose that ran long."""
    is_prose = reply.text.strip() and not (options.get("tools") or options.get("output"))
    return reply.finished or (reply.finish is Finish.LENGTH and bool(options.get("max_tokens") or is_prose))


def _invalid_call(reply: Reply, options: AskOptions) -> Shortfall | None:
    schemas = {tool.name: tool.parameters for tool in options.get("tools", ())}
    for call in reply.tool_calls:
        broken = violations(call.arguments, schemas.get(call.name) or {})
        if broken is None:
            return Shortfall(f"{_shown([call])}, to which its schema cannot be applied", "valid arguments")
        if broken:
            return Shortfall(f"{_shown([call])}, where {broken[0]}", "valid arguments")
    return None


def _has_every_name(reply: Reply, scenario: Scenario) -> bool:
    return {call.name for call in scenario.expect.calls or ()} <= {call.name for call in reply.tool_calls}


def _forcing_choice(scenario: Scenario, options: AskOptions) -> ToolChoice | None:
    expected, tools = scenario.expect.calls, options.get("tools", ())
    if not expected or "tool_choice" in options:
        return None
    # `required` is the more widely supported, and with one tool it says the same as a name.
    if len(expected) > 1 or len(tools) == 1:
        return "required"
    return next((tool for tool in tools if tool.name == expected[0].name), None)


def _pair_off(expected: list[ExpectedCall], calls: list[Call]) -> bool:
    """Whether each expected call has a call of its own, in any order, with none left over."""
    taken: dict[int, ExpectedCall] = {}

    def place(wanted: ExpectedCall, tried: set[int]) -> bool:
        for position, call in enumerate(calls):
            if position not in tried and call.name == wanted.name and _has(call.arguments, wanted.arguments):
                tried.add(position)
                if position not in taken or place(taken[position], tried):
                    taken[position] = wanted
                    return True
        return False

    return len(expected) == len(calls) and all(place(wanted, set()) for wanted in expected)


def _has(value: Json, wanted: Json) -> bool:
    if isinstance(value, dict) and isinstance(wanted, dict):
        return all(key in value and _has(value[key], part) for key, part in wanted.items())
    if isinstance(value, list) and isinstance(wanted, list):
        return len(value) == len(wanted) and all(map(_has, value, wanted))
    return same_json(value, wanted)


def _shown(calls: list[Call] | list[ExpectedCall], text: str | None = None) -> str:
    if calls:
        return " and ".join(f"{call.name}({excerpt(call.arguments, 120)})" for call in calls[:5])
    return "no call" if text is None else f"the text {excerpt(text, 120)}"
