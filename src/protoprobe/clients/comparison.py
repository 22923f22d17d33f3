"""What a client returned, against our own reading of the same bytes."""

from collections.abc import Iterator

from protoprobe.clients.catalogue import Client
from protoprobe.clients.messages import Answer, Hung, Raised, Returned, Signal, ToolCall
from protoprobe.core.jsontext import excerpt, same_json
from protoprobe.core.reading import Reading
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import Call
from protoprobe.report.clipping import clip
from protoprobe.rules.calls import finished_calls
from protoprobe.runs.clients import Fate, Outcome

MOST_DIFFERENCES, LONGEST_FLAW = 3, 200

Differences = Iterator[tuple[str, str]]  # Each is a part of the reply, and how it differs.


def compare(client: Client, seen: Reading, returned: Returned) -> Outcome:
    match returned:
        case Hung(seconds):
            return Outcome(Fate.HUNG, "deadline", f"still at work after {seconds:g} s")
        case Raised(exception, message, signals):
            fate = Fate.DESIGNED if _signals_in(seen) & set(signals) else Fate.CRASHED
            return Outcome(fate, exception, f"{exception}: {message}" if message else exception)
    differences = {part: clip(how, LONGEST_FLAW) for part, how in returned.flaws.items()}
    for part, how in _differences(client, seen, returned):
        differences.setdefault(part, how)
    if not differences:
        return Outcome(Fate.SAME)
    told = [f"{part}: {how}" for part, how in differences.items()]
    return Outcome(Fate.DIFFERENT, ", ".join(differences), "; ".join(told[:MOST_DIFFERENCES]))


def _signals_in(seen: Reading) -> set[Signal]:
    """An exception is by design only when the response really holds what it announces."""
    reply = seen.reply
    holds = {
        Signal.LENGTH: reply.finish is Finish.LENGTH,
        Signal.FILTERED: reply.finish is Finish.FILTERED,
        Signal.ERROR: not seen.exchange.succeeded or reply.error is not None or reply.finish is Finish.FAILED,
    }
    return {signal for signal, is_held in holds.items() if is_held}


def _differences(client: Client, seen: Reading, answer: Answer) -> Differences:
    reply = seen.reply
    if reply.error is not None or not seen.exchange.succeeded:
        if not answer.error:
            yield "error", f"none, not {_shown(seen.problem)}"
        return
    yield from _calls(seen, answer.calls)
    if not _same_text(reply, answer):
        yield "text", _instead(answer.text, reply.text)
    yield from _finish(client, seen, answer)
    if answer.signature not in (None, reply.signature):
        yield "signature", _instead(answer.signature, reply.signature)
    tokens = (reply.usage.input or 0, reply.usage.output or 0) if reply.usage else None
    if tokens and tokens != (answer.tokens or (0, 0)):
        yield "usage", f"{_tokens(answer.tokens)}, not {_tokens(tokens)}"


def _calls(seen: Reading, theirs: list[ToolCall]) -> Differences:
    # When the provider admits to a cut, a client may do as it likes with the call that was cut.
    ours = finished_calls(seen)
    if not len(ours) <= len(theirs) <= len(seen.reply.tool_calls):
        expected = [call.name for call in seen.reply.tool_calls]
        yield "calls", _instead([call.name for call in theirs], expected)
        return
    ids = [call.id for call in seen.reply.tool_calls]
    if len(set(ids)) == len(ids) and {call.id for call in theirs} == set(ids):
        theirs = sorted(theirs, key=lambda call: ids.index(call.id))  # Some list invalid calls apart.
    for call, their in zip(ours, theirs, strict=False):
        # A client that makes up an id for a call with none, or for a repeated one, has coped.
        if not their.id or (call.id and their.id != call.id and ids.count(call.id) == 1):
            yield "call id", _instead(their.id, call.id) if call.id else "none"
        if their.name != call.name or not their.name:
            yield "call name", _instead(their.name, call.name) if call.name else "none"
        if how := _arguments(call, their.arguments):
            yield "arguments", how


def _arguments(ours: Call, text: str | None) -> str | None:
    if text is None:
        return None if ours.arguments is None else f"marked invalid, not {_shown(ours.arguments)}"
    theirs = Call.from_text(None, "", text).arguments
    if theirs is None:
        return f"{_shown(text)}, passed on although it is no JSON object"
    if ours.arguments is None and ours.raw.strip():
        return f"{_shown(theirs)}, made out of {_shown(ours.raw)}"
    return None if same_json(theirs, ours.arguments or {}) else _instead(theirs, ours.arguments or {})


def _same_text(reply: Reply, answer: Answer) -> bool:
    theirs, ours, thought = answer.text.strip(), reply.text.strip(), answer.reasoning.strip()
    if thought and thought in ours:  # The client has taken reasoning out of the text, with its tags.
        return theirs in ours
    return theirs == ours


def _finish(client: Client, seen: Reading, answer: Answer) -> Differences:
    ours, theirs = seen.reply.finish, client.finishes.get(answer.finish)
    if not answer.finish:
        yield "finish", f"none, not {ours}" if ours else "none, so the reply may have been cut off"
    elif ours is None:
        yield "finish", f"{_shown(answer.finish)}, although the provider gave none"
    elif theirs is None:
        yield "finish", f"{_shown(answer.finish)}, which is not one of the client's values"
    elif theirs is not ours and (ours, theirs) not in _equivalents(seen):
        yield "finish", f"{_shown(answer.finish)}, not {ours}"


def _equivalents(seen: Reading) -> Iterator[tuple[Finish, Finish]]:
    """Pairs of our finish and a client's that tell the caller the same."""
    if seen.reply.tool_calls or seen.reply.other_calls:
        yield Finish.STOP, Finish.CALLS
    if seen.reply.refusal:
        yield Finish.STOP, Finish.FILTERED
    if not seen.traits.finish_marks_calls:  # A status says only whether the response is complete.
        yield Finish.CALLS, Finish.STOP
        yield Finish.FILTERED, Finish.LENGTH


def _instead(theirs: object, ours: object) -> str:
    return f"{_shown(theirs) if theirs != '' else 'none'}, not {_shown(ours)}"


def _shown(value: object) -> str:
    return excerpt(value, 80)


def _tokens(tokens: tuple[int, int] | None) -> str:
    return f"{tokens[0]} tokens in and {tokens[1]} out" if tokens else "none"
