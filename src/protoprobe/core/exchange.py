"""One request and its response as they were on the wire."""

import base64
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from protoprobe.core.jsontext import Json, JsonObject


class Mishap(StrEnum):
    """Why a response is missing or incomplete."""

    CONNECT = "connect"
    DROPPED = "dropped"
    DEADLINE = "deadline"
    TOO_LARGE = "too-large"
    STOPPED = "stopped"


@dataclass(slots=True, kw_only=True)
class Exchange:
    """Keys never get here: `url` and `request_headers` hold `${VARIABLE}` in their place."""

    id: str
    dialect: str
    provider: str
    url: str
    request_body: Json
    method: str = "POST"
    request_headers: dict[str, str] = field(default_factory=dict)
    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    seconds: float | None = None
    longest_silence: float | None = None
    mishap: Mishap | None = None
    mishap_detail: str = ""

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300

    @property
    def succeeded_in_full(self) -> bool:
        return self.succeeded and not self.mishap

    @property
    def was_denied(self) -> bool:
        """Turned away over the key, the account or the load, whatever the request said."""
        return self.status in (401, 402, 403, 407, 408, 429) or 300 <= self.status < 400

    @property
    def was_refused(self) -> bool:
        """Turned away over what the request said. A 501 says "not implemented", which is a refusal too."""
        return (400 <= self.status < 500 or self.status == 501) and not (self.was_denied or self.mishap)

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    def to_json(self) -> JsonObject:
        response: JsonObject = {"status": self.status, "headers": self.headers}
        try:
            response["body"] = self.body.decode()
        except UnicodeDecodeError:
            response["body_base64"] = base64.b64encode(self.body).decode()
        if self.seconds is not None:
            response |= {"seconds": self.seconds, "longest_silence": self.longest_silence}
        if self.mishap:
            response |= {"mishap": self.mishap.value, "mishap_detail": self.mishap_detail}
        request = {
            "method": self.method,
            "url": self.url,
            "headers": self.request_headers,
            "body": self.request_body,
        }
        return {
            "id": self.id,
            "dialect": self.dialect,
            "provider": self.provider,
            "request": request,
            "response": response,
        }

    @classmethod
    def from_json(cls, record: JsonObject) -> Self:
        request, response = record["request"], record["response"]
        if "body_base64" in response:
            body = base64.b64decode(response["body_base64"])
        else:
            body = response["body"].encode(errors="surrogatepass")
        return cls(
            id=record["id"],
            dialect=record["dialect"],
            provider=record["provider"],
            method=request["method"],
            url=request["url"],
            request_headers=request.get("headers", {}),
            request_body=request["body"],
            status=response["status"],
            headers={name.lower(): value for name, value in response["headers"].items()},
            body=body,
            seconds=response.get("seconds"),
            longest_silence=response.get("longest_silence"),
            mishap=Mishap(response["mishap"]) if "mishap" in response else None,
            mishap_detail=response.get("mishap_detail", ""),
        )
