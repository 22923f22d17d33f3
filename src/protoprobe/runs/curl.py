"""An exchange as a shell command."""

import shlex

from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import dumps
from protoprobe.core.placeholders import PLACEHOLDER
from protoprobe.core.terminal import printable
from protoprobe.dialects import DIALECTS

# Linux takes at most 128 KiB in one argument. The shell's own printf has no such limit.
_LONGEST_ARGUMENT = 100_000


def curl_line(exchange: Exchange) -> str:
    """A line that resends the request. Keys are read from the environment when it runs."""
    headers = {"content-type": "application/json"} | exchange.request_headers
    words = ["curl -sS -N -g"]
    signing = DIALECTS[exchange.dialect].signing if exchange.dialect in DIALECTS else None
    if signing and headers.get("authorization") == signing.shown_authorization:
        del headers["authorization"]  # A signature holds for one request only, so curl makes its own.
        words += [f"{option} {_quote(value)}" for option, value in signing.curl_options.items()]
    # To curl, `name:` takes a header out and `name;` sends an empty one.
    words += [f"-H {_quote(f'{name}: {value}' if value else f'{name};')}" for name, value in headers.items()]
    address = ["--url", _quote(exchange.url)]
    body = dumps(exchange.request_body)
    if not body.isprintable():
        body = "".join(char if char.isprintable() else _json_escape(char) for char in body)
    if len(body.encode()) > _LONGEST_ARGUMENT:
        return " ".join(["printf %s", shlex.quote(body), "|", *words, "--data-binary @-", *address])
    return " ".join([*words, "--data-raw", shlex.quote(body), *address])


def _quote(template: str) -> str:
    """Quote everything but `${VARIABLE}`, which the shell is to expand."""
    parts = PLACEHOLDER.split(printable(template))
    return "".join(f'"${part}"' if odd % 2 else shlex.quote(part) for odd, part in enumerate(parts) if part)


def _json_escape(char: str) -> str:
    units = char.encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))
