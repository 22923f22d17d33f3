"""One record as an exchange, with whatever it leaves out inferred."""

from functools import lru_cache
from urllib.parse import urlsplit

from protoprobe.core.exchange import Exchange, Mishap
from protoprobe.core.jsontext import Json, JsonObject, excerpt, loads
from protoprobe.dialects import DEFAULT_DIALECT, DIALECTS, dialect_of
from protoprobe.dialects.loose import as_number, as_object, as_objects, as_text
from protoprobe.recordings.bodies import body_of
from protoprobe.recordings.entries import Gap, Unusable
from protoprobe.recordings.flavours import UNFILTERED
from protoprobe.recordings.masking import mask_keys, mask_url

# Anything else, missing or garbled, is taken for a POST, so that no call to a model is passed over.
_OTHER_METHODS = ("GET", "HEAD", "OPTIONS", "PUT", "PATCH", "DELETE", "CONNECT", "TRACE")
_MISHAPS = {mishap.value: mishap for mishap in Mishap}


def exchange_of(record: Json, default_id: str, default_dialect: str | None = None) -> Exchange:
    """Raises Unusable when the record is not a call to a model in a dialect that we know."""
    request = as_object(as_object(record).get("request"))
    if not request:
        raise Unusable('not an exchange: expected an object with "request" and "response"')
    method = as_text(request.get("method")).upper()
    url, id = as_text(request.get("url")), record.get("id")
    try:
        host, dialect_by_url = _site(url)
        provider = as_text(record.get("provider"))
        provider = mask_url(provider)[0] if "://" in provider else provider
    except ValueError:
        raise Unusable("the request's URL is not valid") from None
    exchange = Exchange(
        id=str(id) if type(id) in (str, int) and id != "" else default_id,
        dialect=as_text(record.get("dialect")) or dialect_by_url or "",
        provider=provider or host or "unnamed",
        method=method if method in _OTHER_METHODS else "POST",
        url=url,
        request_headers=_headers(request),
        request_body=None,
    )
    if exchange.method == "POST":
        exchange.request_body = _request_body(request, exchange.request_headers)
    _settle_dialect(exchange, default_dialect, is_unfiltered=UNFILTERED in record)
    _add_response(exchange, as_object(record.get("response")))
    # A refusal can be judged by itself. An answer depends on what was asked.
    if type(exchange.request_body) is not dict and not exchange.status >= 400:
        raise Unusable("the request's body is missing, or is not a JSON object")
    try:
        return mask_keys(exchange)
    except (TypeError, ValueError):
        raise Unusable("the request's body holds a value that JSON cannot express") from None


@lru_cache(maxsize=256)
def _site(url: str) -> tuple[str, str | None]:
    dialect = dialect_of(url)
    return urlsplit(url).netloc.rpartition("@")[2].lower(), dialect.name if dialect else None


def _settle_dialect(exchange: Exchange, default: str | None, *, is_unfiltered: bool) -> None:
    """Leave `exchange` with a dialect that we know, or raise."""
    dialect, path = DIALECTS.get(exchange.dialect), exchange.url.partition("?")[0]
    candidates = [dialect] if dialect else DIALECTS.values()
    may_answer = exchange.method == "POST" and not any(each.is_side_route(path) for each in candidates)
    if may_answer and dialect:
        return
    if may_answer and exchange.dialect:
        raise Unusable(f"the dialect {excerpt(exchange.dialect, 40)}", Gap.UNKNOWN)
    if may_answer and default and (not exchange.url or _is_conversation(exchange, default)):
        exchange.dialect = default
        return
    if may_answer and not exchange.url:
        raise Unusable("no dialect, and no URL to infer it from; name it with --dialect", Gap.UNKNOWN)
    is_for_a_model = may_answer and (
        not is_unfiltered
        or DIALECTS[DEFAULT_DIALECT].read_request("", exchange.request_body).model
        or any(_is_conversation(exchange, name) for name in DIALECTS)
    )
    exchange.request_body = None
    address = mask_keys(exchange).url.partition("?")[0]
    raise Unusable(f"{exchange.method} {address[:200]}", Gap.UNKNOWN if is_for_a_model else Gap.OTHER)


def _is_conversation(exchange: Exchange, dialect: str) -> bool:
    return bool(DIALECTS[dialect].read_request("", exchange.request_body).messages)


def _request_body(request: JsonObject, headers: dict[str, str]) -> Json:
    if type(request.get("body")) is dict:
        return request["body"]
    text = (body_of(request, headers.get("content-encoding", "")) or b"").decode("utf-8-sig", "replace")
    try:
        return loads(text)
    except ValueError:
        return text


def _add_response(exchange: Exchange, response: JsonObject) -> None:
    exchange.status = _status(response.get("status"))
    exchange.headers = _headers(response)
    body = body_of(response, exchange.headers.get("content-encoding", "").lower())
    exchange.body = body or b""
    exchange.seconds = as_number(response.get("seconds"))
    exchange.longest_silence = as_number(response.get("longest_silence"))
    if mishap := as_text(response.get("mishap")):
        exchange.mishap = _MISHAPS.get(mishap, Mishap.DROPPED)
        exchange.mishap_detail = as_text(response.get("mishap_detail")) or mishap
    elif not exchange.status:
        exchange.mishap, exchange.mishap_detail = Mishap.CONNECT, "no response status was recorded"
    elif body is None and not 300 <= exchange.status < 400:
        exchange.mishap, exchange.mishap_detail = Mishap.DROPPED, "no response body was recorded"


def _status(value: Json) -> int:
    code = value[:3] if type(value) is str else value  # As in "200 OK".
    try:
        return int(code) if 100 <= int(code) < 600 else 0
    except (TypeError, ValueError, OverflowError):
        return 0


def _headers(message: JsonObject) -> dict[str, str]:
    """From a mapping to values or to lists of them, or from HAR's list of names and values."""
    headers = message.get("headers")
    pairs = as_object(headers).items() or [
        (as_text(h.get("name")), h.get("value")) for h in as_objects(headers)
    ]
    return {name.lower(): _header_value(value) for name, value in pairs}


def _header_value(value: Json) -> str:
    if type(value) is list:
        return ", ".join(dict.fromkeys(map(_header_value, value)))
    return value.decode("latin-1") if type(value) is bytes else str(value)
