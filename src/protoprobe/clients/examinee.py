"""One client library, from its control to the last response that it is fed."""

from functools import cache

from protoprobe.clients.catalogue import INSTALL, Client
from protoprobe.clients.comparison import compare
from protoprobe.clients.messages import Case
from protoprobe.clients.process import CannotStart, ClientProcess
from protoprobe.core.reading import Reading
from protoprobe.core.request import Request, Tool, User
from protoprobe.dialects import DIALECTS
from protoprobe.reference.service import simulated_exchange
from protoprobe.runs.clients import Fate, Outcome

MOST_DEATHS = 3


class Examinee:
    def __init__(self, client: Client) -> None:
        missing = client.missing
        self.client = client
        self.version = "" if missing else client.version
        # Why it is fed no more.
        self.gap = f"{' and '.join(missing)} not installed; run {INSTALL}" if missing else ""
        self._process = ClientProcess(client.adapter)
        self._has_passed_controls = False

    def outcome_on(self, seen: Reading) -> Outcome | None:
        if not self.gap and self._process.deaths >= MOST_DEATHS:
            self.gap = f"it hung or died {MOST_DEATHS} times, and was fed no more"
        try:
            if not (self.gap or self._has_passed_controls):
                self._run_controls()
            return None if self.gap else self._feed(seen)
        except CannotStart as error:
            self.gap = f"it does not load ({error}); run {INSTALL} --upgrade"
            return None

    def close(self) -> None:
        self._process.close()

    def _run_controls(self) -> None:
        """A version that our adapter does not fit would otherwise look like a broken provider."""
        for control in _controls(self.client.dialect):
            if (outcome := self._feed(control)).fate is not Fate.SAME:
                self.gap = f"this version fails on a faultless reply ({outcome})"
                return
        self._has_passed_controls = True

    def _feed(self, seen: Reading) -> Outcome:
        return compare(self.client, seen, self._process.feed(Case.of(seen)))


@cache
def _controls(name: str) -> list[Reading]:
    dialect, controls = DIALECTS[name], []
    prompt, tool = User("Say so, then call get_time."), Tool("get_time", "The time.")
    for stream in (True, False):
        request = Request(model="control", messages=[prompt], tools=[tool], stream=stream, stream_usage=True)
        url, body = dialect.write_request(request, dialect.token_limit_fields[0])
        exchange = simulated_exchange(url, body, id="control", dialect=name, provider="")
        controls.append(dialect.read(exchange))
    return controls
