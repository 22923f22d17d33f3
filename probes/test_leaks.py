"""Call markup and control tokens in the text. The rules look for them in every reply; these invite them."""

from protoprobe.fixtures import SCENARIOS
from protoprobe.probing.delivery import call_and_results

WEATHER = SCENARIOS["weather"]


def test_every_wording_gives_a_parsed_call(provider):
    """However a call is asked for, it is parsed out of the text."""
    replies = list(provider.replies(WEATHER))
    provider.assume(any(reply.tool_calls for reply in replies), "the model never called")


def test_final_answer_is_clean(provider):
    """The answer after a result, with further calls forbidden, holds no call and no markup."""
    history, results = call_and_results(provider, WEATHER)
    reply = provider.ask([*history, *results], tools=WEATHER.tools, tool_choice="none", length=96)
    provider.assume(reply.text.strip(), "the model wrote nothing")


def test_answer_is_in_the_text(provider):
    """A plain answer is returned as text, not filed as reasoning."""
    trapped = []
    for reply in provider.replies(SCENARIOS["small_talk"], tools=[]):
        if reply.text.strip():
            return
        trapped.append(reply.finished and reply.reasoning)
    provider.require(
        not all(trapped), received="reasoning and no text, for every prompt", expected="the answer as text"
    )
    provider.assume(False, "the model wrote nothing")
