"""Token counts. The rules check that they add up on every reply."""

from protoprobe.fixtures import SCENARIOS
from protoprobe.probing.counting import PADDING

GREETING = SCENARIOS["greeting"].conversations[0]


def test_usage_is_reported(provider):
    """A reply counts its tokens; a stream does so when asked."""
    options = {"stream_usage": True, "without": {"stream_usage": False}}
    reply = provider.ask(GREETING, **options)
    seen, usage = provider.last, reply.usage
    received = f"{usage.input} tokens in and {usage.output} out" if usage else "no usage"
    if not is_counted(reply):
        # Usage is optional. A server that has it, and leaves it out of a stream, ignores the request for it.
        is_withheld = provider.stream and is_counted(provider.ask(GREETING, stream=False))
        provider.require(
            not is_withheld, received=received, expected="counts, as when unstreamed", about=seen
        )
        provider.warn(received, "counts above zero")
        provider.assume(False, "the provider counts no tokens")
    if provider.count_tokens(f"Say OK.{PADDING}", **options) == usage.input:
        provider.warn(f"{usage.input} tokens in, however long the prompt is", "more tokens for more text")
        provider.assume(False, "the provider's counts are constant")


def is_counted(reply):
    return reply.usage and reply.usage.input and (reply.usage.output or reply.is_empty)


def test_reply_is_sound_when_usage_is_not_asked_for(provider):
    """A client that does not ask for usage gets a well-formed reply too."""
    provider.ask(GREETING, stream_usage=False)


def test_same_prompt_same_count(provider):
    """The same prompt counts the same each time, whether or not it was cached."""
    counts = [provider.count_tokens(f"Say OK.{PADDING * 4}", cache=True, fresh=True) for _ in range(3)]
    provider.assume(all(counts), "there is no token count")
    if len(set(counts)) > 1:
        provider.warn(f"the counts {counts}", "one count")
