"""Putting a recorded exchange before the same judge as a live one."""

from dataclasses import replace

from protoprobe.core.errors import UsageError
from protoprobe.core.exchange import Exchange, Mishap
from protoprobe.core.reading import Reading
from protoprobe.recordings.entries import Gap, Recorded, Skipped
from protoprobe.rules import judge


def judge_recorded(entry: Recorded) -> Reading | Skipped:
    exchange = entry.exchange
    if 300 <= exchange.status < 400:
        return Skipped(entry.place, Gap.OTHER, "a redirect")
    if exchange.mishap and exchange.mishap is not Mishap.STOPPED:
        return Skipped(entry.place, Gap.INCOMPLETE, exchange.mishap_detail[:200])
    try:
        seen = _judge_what_was_read(exchange) if exchange.mishap else judge(exchange)
    except UsageError as error:  # An optional package is missing.
        return Skipped(entry.place, Gap.UNJUDGED, str(error))
    except Exception as error:  # A user's rule may raise, and the rest of the log is still worth judging.
        return Skipped(entry.place, Gap.UNJUDGED, _describe(error))
    return seen or Skipped(entry.place, Gap.CANCELLED, exchange.mishap_detail[:200])


def _judge_what_was_read(exchange: Exchange) -> Reading | None:
    """Applications often hang up once they have the finish reason. All but the stream's tail is then known."""
    seen = judge(replace(exchange, mishap=None))
    if not (seen.reply.finish or seen.reply.error):
        return None
    if seen.body.streamed:
        tail = max((e.number for e in seen.body.events if e.value is not None), default=0)
        seen.reply.findings = [f for f in seen.reply.findings if f.event is None or f.event < tail]
    return seen


def _describe(error: Exception) -> str:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    where = f" at {trace.tb_frame.f_code.co_filename}:{trace.tb_lineno}" if trace else ""
    return f"{type(error).__name__}{where}: {str(error)[:200]}"
