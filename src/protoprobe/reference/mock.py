"""The simulated provider as a respx mock, for unit tests that open no socket."""

import httpx
import respx

from protoprobe.reference.behaviours import behaviours_named
from protoprobe.reference.service import respond


def mock_provider(*faults: str, base_url: str | None = None) -> respx.MockRouter:
    """A router that answers as the simulated provider does under `faults`, in whichever dialect it is asked.

    Use it in a `with` block to catch httpx's requests, or pass `httpx.MockTransport(router.handler)`.
    """
    behaviours = behaviours_named(",".join(faults))

    def answer(request: httpx.Request) -> httpx.Response:
        response = respond(str(request.url), request.read(), behaviours)
        headers = {"content-type": response.content_type, "x-protoprobe": "simulated"}
        return httpx.Response(response.status, headers=headers, content=b"".join(response.chunks))

    router = respx.mock(assert_all_called=False)
    router.post(url__startswith=base_url or "http").mock(side_effect=answer)
    return router
