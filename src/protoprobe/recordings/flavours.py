"""HAR entries and VCR interactions, put in the shape of our own records."""

from collections.abc import Iterator

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.dialects.loose import as_object

# Marks a record from a format that holds all of a program's requests, and not only its calls to a model.
UNFILTERED = "unfiltered"


def records_in(value: Json) -> Iterator[tuple[str, Json]]:
    """The records in one value of a file, each with what to add to the value's place."""
    document = as_object(value)
    cassette = document.get("interactions", document.get("http_interactions"))
    entries = as_object(document.get("log")).get("entries")
    if "request" in document:
        yield "", value
    elif type(entries) is list:
        yield from _numbered(map(_from_har, entries))
    elif type(cassette) is list:
        yield from _numbered(map(_from_vcr, cassette))
    else:
        yield "", value


def _numbered(records: Iterator[JsonObject]) -> Iterator[tuple[str, Json]]:
    return ((f"#{number}", record | {UNFILTERED: True}) for number, record in enumerate(records, 1))


def _from_har(entry: Json) -> JsonObject:
    request, response = (as_object(as_object(entry).get(side)) for side in ("request", "response"))
    content = as_object(response.get("content"))
    # Browsers write no text, or an empty one, for a body that they did not keep.
    body = _har_body(content) if content.get("text") else {}
    failure = {"mishap": "dropped", "mishap_detail": response["_error"]} if response.get("_error") else {}
    if response.get("_error") == "net::ERR_ABORTED":
        failure["mishap"] = "stopped"
    return {
        "request": request | _har_body(as_object(request.get("postData"))),
        "response": response | body | failure,
    }


def _har_body(content: JsonObject) -> JsonObject:
    return {"body_base64" if content.get("encoding") == "base64" else "body": content.get("text")}


def _from_vcr(interaction: Json) -> JsonObject:
    """vcrpy, with or without parsed bodies; Ruby's VCR and Betamax; go-vcr."""
    request, response = (as_object(as_object(interaction).get(side)) for side in ("request", "response"))
    status = response.get("code") or response.get("status_code") or response.get("status")
    return {
        "request": request | {"url": request.get("uri") or request.get("url")} | _vcr_body(request),
        "response": response | {"status": as_object(status).get("code", status)} | _vcr_body(response),
    }


def _vcr_body(message: JsonObject) -> JsonObject:
    body = next((message[key] for key in ("parsed_body", "body", "content") if key in message), None)
    wrapper = {} if "parsed_body" in message else as_object(body)
    if wrapper.get("base64_string"):
        return {"body_base64": wrapper["base64_string"]}
    return {"body": wrapper.get("string", body)}
