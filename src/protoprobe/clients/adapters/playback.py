"""HTTP clients that answer every request with one recorded response, and have no socket."""

import httpx2

from protoprobe.clients.messages import Case

MODEL, PROMPT, KEY = "recorded", "Play the recording.", "unused"
BASE_URL = "http://playback.invalid"


class Playback:
    """A library's client is slow to build, so it is built once and the response changes under it."""

    case: Case

    def __init__(self) -> None:
        transport = httpx2.MockTransport(self._respond)
        self.http = httpx2.Client(transport=transport, trust_env=False)
        self.async_http = httpx2.AsyncClient(transport=transport, trust_env=False)

    def _respond(self, _: httpx2.Request) -> httpx2.Response:
        headers = {b"content-type": self.case.content_type.encode(errors="replace")}
        return httpx2.Response(self.case.status, headers=headers, content=self.case.body)
