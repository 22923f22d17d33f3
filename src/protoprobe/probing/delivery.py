"""Verifiers for what must reach the model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Unpack

from protoprobe.core.reply import Reply
from protoprobe.core.request import Message, Result, User
from protoprobe.probing.asking import AskOptions
from protoprobe.probing.prober import Prober, usable_calls
from protoprobe.probing.scenarios import Scenario

# Readings that no model would guess, one for each call of a turn.
CODES = ["7391", "2648", "5107", "9824", "4056", "6273", "8519", "1932"]
# Long enough to move any token count, however coarse.
PADDING = " Further detail follows, none of it needed: " + " ".join(
    f"item {n} is unchanged," for n in range(8)
)
ANSWER_LENGTH = 80


def call_and_results(
    provider: Prober, scenario: Scenario, calls: int = 1, **options: Unpack[AskOptions]
) -> tuple[list[Message], list[Result]]:
    """A conversation that ends with the model's own calls, echoed verbatim, and a result for each."""
    prompt, reply = provider.elicit(scenario, calls, **options)
    provider.assume(len(usable_calls(reply)) == len(reply.tool_calls), "one of the calls was unusable")
    return [*prompt, reply.turn], results_for(reply)


def results_for(reply: Reply) -> list[Result]:
    return [
        Result.of(call, f"The reading is {CODES[position % len(CODES)]}.")
        for position, call in enumerate(reply.tool_calls)
    ]


def deliver(
    provider: Prober, history: Sequence[Message], results: Sequence[Result], **options: Unpack[AskOptions]
) -> None:
    """Check that the results are accepted and that each reaches the model.

    A model that quotes a result has seen it. For a result that it does not quote, the token count decides.
    """
    messages = [*history, *results]
    reply = provider.ask(messages, **(options | {"length": ANSWER_LENGTH}))
    for position, result in enumerate(results, len(history)):
        if not any(code in result.text and code in reply.text for code in CODES):
            longer = [
                *messages[:position],
                replace(result, text=result.text + PADDING),
                *messages[position + 1 :],
            ]
            require_counted(
                provider,
                lambda conversation: provider.count_tokens(conversation, **options),
                base=(messages, reply.usage.input if reply.usage else None),
                changed=longer,
                what=f"the result of call {position - len(history) + 1}",
            )


def require_counted(
    provider: Prober,
    count: Callable[[list[Message]], int | None],
    *,
    base: tuple[list[Message], int | None],
    changed: list[Message],
    what: str,
) -> None:
    """Fail when lengthening `what` adds no prompt tokens although lengthening the user's message does."""
    messages, size = base
    provider.assume(size, f"the model did not show that it saw {what}, and there is no token count to tell")
    if count(changed) != size:
        return
    control = [User(m.text + PADDING) if isinstance(m, User) else m for m in messages]
    provider.assume(count(control) not in (size, None), "the token counts do not follow the prompt")
    provider.require(
        count(changed) != size,
        received=f"{size} prompt tokens however long {what} is, so it never reaches the model",
        expected="more tokens for more text",
    )
