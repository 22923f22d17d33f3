"""The verifier that tells pairing by id from pairing by position."""

import re
from collections.abc import Sequence
from dataclasses import replace

from protoprobe.core.jsontext import excerpt
from protoprobe.core.request import Assistant, Call, Message, Result
from protoprobe.probing.counting import message_is_seen
from protoprobe.probing.delivery import CODES, call_and_results, parallel_on
from protoprobe.probing.outcomes import Unsupported
from protoprobe.probing.prober import Prober
from protoprobe.probing.scenarios import built_in

CITIES = ("Oslo", "Lima")
ROUNDS = 4


def cities_called_for(calls: Sequence[Call]) -> list[str]:
    return [city for call in calls for city in CITIES if city in call.raw]


def check_pairing(provider: Prober) -> None:
    """Send two results in order and reversed, and see which reading the answer gives to which city.

    It takes a model that is right in order and crossed in reverse, round after round, and a prompt that
    the ids do not reach, before the server is blamed.
    """
    scenario = built_in().scenarios["two_cities"]
    history, results = call_and_results(provider, scenario, calls=2, **parallel_on(provider))
    turn = history[-1]
    assert isinstance(turn, Assistant)
    cities = cities_called_for(turn.calls)
    provider.assume(
        len(turn.calls) == 2 and sorted(cities) == sorted(CITIES), "the calls were not one for each city"
    )
    if not all(call.id for call in turn.calls):
        raise Unsupported("the calls have no ids, so their order is all there is")

    def answer(sent: Sequence[Result]) -> dict[str, str]:
        return _credits(provider.ask([*history, *sent], tools=scenario.tools, length=96).text)

    for start in range(0, 2 * ROUNDS, 2):
        codes = CODES[start : start + 2]
        results = [replace(r, text=f"The reading is {code}.") for r, code in zip(results, codes, strict=True)]
        right, crossed = (dict(zip(cities, order, strict=True)) for order in (codes, codes[::-1]))
        provider.assume(
            answer(results) == right, "the model did not credit the results rightly even in order"
        )
        in_reverse = answer(results[::-1])
        if in_reverse == right:
            return
        provider.assume(in_reverse == crossed, "the model did not credit the reversed results to the cities")
    crossing = provider.last
    provider.assume(
        _ids_are_hidden(provider, history, results), "the model is shown the ids, and crossed the results"
    )
    provider.require(
        False,
        received=f"{excerpt(crossed)} whenever the results are reversed",
        expected=excerpt(right),
        about=crossing,
    )


def _ids_are_hidden(provider: Prober, history: list[Message], results: list[Result]) -> bool:
    *prompt, turn = history
    assert isinstance(turn, Assistant)

    def with_ids(id_form: str) -> list[Message]:
        calls = [replace(call, id=id_form.format(n)) for n, call in enumerate(turn.calls)]
        answers = [replace(result, call_id=call.id) for result, call in zip(results, calls, strict=True)]
        return [*prompt, replace(turn, calls=calls, echo=None), *answers]

    tools = built_in().scenarios["two_cities"].tools
    short, long = with_ids("abcdefgh{}"), with_ids("a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6q7r8s9t{}")
    if not provider.try_asking(long, tools=tools, length=16):
        return False
    return message_is_seen(provider, short, long, tools=tools) is False


def _credits(text: str) -> dict[str, str]:
    """The reading that follows each city's name, where the answer is that plain."""
    mentions = re.findall("|".join([*CITIES, *CODES]), text)
    is_plain = len(mentions) == 4 and sorted(mentions[::2]) == sorted(CITIES)
    return dict(zip(mentions[::2], mentions[1::2], strict=True)) if is_plain else {}
