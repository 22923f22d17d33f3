"""Token counts. The rules check that they add up on every reply."""

from protoprobe.fixtures import SCENARIOS
from protoprobe.probing.counting import PADDING

GREETING = SCENARIOS["greeting"].conversations[0]


def test_usage_is_reported(provider):
    """A reply counts its tokens; a stream does so when asked."""
    reply = provider.ask(GREETING, stream_usage=True, without={"stream_usage": False})
    usage = reply.usage
    provider.require(
        usage and usage.input and (usage.output or reply.is_empty),
        received=f"{usage.input} tokens in and {usage.output} out" if usage else "no usage",
        expected="counts above zero",
    )


def test_reply_is_sound_when_usage_is_not_asked_for(provider):
    """A client that does not ask for usage gets a well-formed reply too."""
    provider.ask(GREETING, stream_usage=False)


def test_same_prompt_same_count(provider):
    """The same prompt counts the same each time, whether or not it was cached."""
    counts = [provider.count_tokens(f"Say OK.{PADDING * 4}", cache=True, fresh=True) for _ in range(3)]
    provider.assume(all(counts), "there is no token count")
    if len(set(counts)) > 1:
        provider.warn(f"the counts {counts}", "one count")
