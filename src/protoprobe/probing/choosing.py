"""The verifier for a forced call."""

from typing import Unpack

from protoprobe.core.jsontext import excerpt
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import ToolChoice
from protoprobe.probing.asking import AskOptions
from protoprobe.probing.prober import Prober, is_prose
from protoprobe.probing.scenarios import built_in

LENGTH = 128
# How many times longer than the model's own answer a forced reply must run before the server is to blame.
OVERRUN = 3


def force_against_the_prompt(provider: Prober, choice: ToolChoice, **options: Unpack[AskOptions]) -> None:
    """Force a call on prompts that the model, left alone, answers in a few words.

    The rules catch a forced reply that finishes with no call. Some servers only forbid the model to
    finish, so that it talks until the token limit; the short free answer shows that up.
    """
    scenario = built_in().scenarios["small_talk"]
    options = scenario.options | options | {"length": LENGTH}
    is_verified = False
    for prompt in scenario.conversations:
        forced = provider.ask(prompt, **(options | {"tool_choice": choice}))
        forced_exchange = provider.last
        if provider.has_failed:
            return
        if is_verified and forced.tool_calls:
            continue
        free = provider.ask(prompt, **options)
        if is_prose(free):
            is_verified = is_verified or bool(forced.tool_calls)
            provider.require(
                not _talks_to_the_limit(forced, free),
                received=f"no call, only text up to the token limit: {excerpt(forced.text)}",
                expected=f"a call; unforced, the model ends with {excerpt(free.text, 60)}",
                about=forced_exchange,
            )
    provider.assume(is_verified, "no prompt drew words when the model was free and a call when it was forced")


def _talks_to_the_limit(forced: Reply, free: Reply) -> bool:
    is_reasoning = forced.reasoning or forced.text.lstrip().startswith(("<", "["))
    is_cut = forced.finish is Finish.LENGTH and not forced.tool_calls
    return is_cut and not is_reasoning and len(forced.text) > OVERRUN * len(free.text)
