"""The verifier that compares streamed with unstreamed replies."""

from collections import Counter
from collections.abc import Callable
from itertools import cycle, islice
from typing import Unpack

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reply import Reply
from protoprobe.probing.asking import AskOptions
from protoprobe.probing.cutting import output_of
from protoprobe.probing.prober import Prober, is_prose
from protoprobe.probing.scenarios import Scenario

# A model that tosses a coin splits this many pairs the same way once in 8,192 runs.
PAIRS = 7


def require_parity(
    provider: Prober,
    scenario: Scenario,
    has: Callable[[Reply], object],
    what: str,
    **options: Unpack[AskOptions],
) -> None:
    """Pass when both ways have been seen to give `what`; fail when one always does and the other never."""
    options = scenario.options | options
    successes = {False: 0, True: 0}
    for tried, prompt in enumerate(islice(cycle(scenario.conversations), PAIRS), 1):
        fresh = tried > len(scenario.prompts)
        for stream in successes:
            reply = provider.ask(prompt, **(options | {"stream": stream, "fresh": fresh}))
            if has(reply):
                successes[stream] += 1
            else:
                miss, missing = provider.last, reply
        if all(successes.values()) or provider.has_failed:
            return
        provider.assume(
            max(successes.values()) == tried or tried < min(3, len(scenario.prompts)),
            f"the model does not reliably give {what}",
        )
    losing = "unstreamed" if successes[True] else "streamed"
    provider.require(
        False,
        received=f"{excerpt(output_of(missing))} when {losing}; {what} came {PAIRS} times the other way and never so",
        expected=what,
        about=miss,
    )


def require_same_text(provider: Prober, prompt: str) -> None:
    """Pass when both ways give one text. It needs no model that can recite, only one that repeats itself."""
    texts: dict[bool, set[str]] = {False: set(), True: set()}
    counts = set()
    for tried in range(PAIRS):
        for stream, seen in texts.items():
            reply = provider.ask(prompt, stream=stream, fresh=tried > 0)
            provider.assume(is_prose(reply), "the model did not answer in words")
            seen.add(reply.text.strip())
            counts.add(reply.usage and reply.usage.output)
        if texts[False] & texts[True] or provider.has_failed:
            return
        provider.assume(all(len(seen) == 1 for seen in texts.values()), "the model's answer varies")
    (whole,), (streamed,) = texts.values()
    received = f"{excerpt(streamed)} in each of {PAIRS} streams"
    expected = f"{excerpt(whole)}, as in each unstreamed reply"
    # A cache or a seed can also hold each way to its own answer, but not one made of the other's pieces.
    is_rearranged = Counter(whole) <= Counter(streamed) or Counter(streamed) <= Counter(whole)
    provider.require(
        not (is_rearranged and len(counts) == 1 and all(counts)), received=received, expected=expected
    )
    provider.warn(received, expected)
    provider.assume(False, "the two ways give different answers, and nothing shows why")
