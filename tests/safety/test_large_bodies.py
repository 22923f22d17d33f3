"""A legal body four times as large takes about four times as many steps to judge. Steps are counted, not timed."""

import sys
from dataclasses import replace

import pytest
from support.simulating import CALLS, body_of, recorded, simulate

from protoprobe.dialects import DIALECTS
from protoprobe.rules import judge
from protoprobe.runs.shape import fields_of


def many_calls(reply, count):
    first = reply.tool_calls[0]
    calls = [
        replace(first, id=f"c{n}", raw=f'{{"city":"{n}"}}', arguments={"city": str(n)}) for n in range(count)
    ]
    return replace(reply, tool_calls=calls)


def long_text(reply, count):
    return replace(reply, text="a word " * count, reasoning="thinks " * count)


def steps_to_judge(dialect, request, reply):
    draft = DIALECTS[dialect].write_reply(request, reply)
    exchange = recorded(
        dialect, body_of(dialect, request), draft.events if draft.streamed else draft.events[0]
    )
    steps = 0

    def count(*_):
        nonlocal steps
        steps += 1
        return count

    before = sys.gettrace()
    sys.settrace(count)
    try:
        fields_of(seen := judge(exchange))
    finally:
        sys.settrace(before)
    assert len(seen.reply.tool_calls) == len(reply.tool_calls)
    return steps


@pytest.mark.parametrize("grow", [many_calls, long_text])
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_judging_is_linear(dialect, stream, grow):
    request = replace(CALLS, stream=stream)
    reply = replace(simulate(dialect, request).reply, echo=None)
    small, large = (steps_to_judge(dialect, request, grow(reply, count)) for count in (70, 280))
    assert large < 4.5 * small
