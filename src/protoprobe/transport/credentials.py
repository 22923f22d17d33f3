"""A provider's address and headers in two forms: one to send, and one that is safe to store and show."""

import os
import re
from urllib.parse import quote, unquote, urlsplit

from protoprobe.config.provider import Provider, is_loopback
from protoprobe.core.errors import UsageError
from protoprobe.core.placeholders import PLACEHOLDER
from protoprobe.dialects import dialect_named
from protoprobe.dialects.base import Sign, Signing

MASK = "***"
# Local servers take dummy keys such as "x" or "ollama"; masking those would corrupt real answers.
SHORTEST_SECRET = 8

_SECRET_NAME = re.compile("auth|key|token|secret|password|cookie|sig|credential|^code$", re.IGNORECASE)


class CredentialsError(Exception):
    """The provider cannot be addressed as configured."""


class Credentials:
    def __init__(self, provider: Provider) -> None:
        self._stand_ins: dict[str, str] = {}
        dialect = dialect_named(provider.dialect)
        headers = {"content-type": "application/json", **dialect.headers}
        try:
            dialect.require_packages()
        except UsageError as error:
            raise CredentialsError(str(error)) from None
        self._sign: Sign | None = None
        if signing := _signing_for(provider, dialect.signing):
            self._sign = signing.signer(self._variable)
            headers["authorization"] = signing.shown_authorization
            headers |= {name: f"${{{v}}}" for name, v in signing.optional_headers.items() if _is_set(v)}
        elif _is_set(provider.key_env) or (provider.key_env and not provider.key_optional):
            carriers = [dialect.key_header, *dialect.other_key_headers]
            if chosen := (provider.key_header or "").lower():
                carriers = [(chosen, "Bearer " if chosen == "authorization" else "")]
            headers |= {name: f"{prefix}${{{provider.key_env}}}" for name, prefix in carriers}
        headers |= {name.lower(): value for name, value in provider.headers.items()}

        self.headers = {name: self._expand(value) for name, value in headers.items()}
        self.base_url = self._expand(provider.url)
        self.shown_headers = {name: self._show_header(name, value) for name, value in headers.items()}
        self.shown_base_url = self._show_url(provider.url)
        is_exposed = self.base_url.startswith("http://") and not is_loopback(self.base_url)
        if self._stand_ins and is_exposed and not provider.allow_plain_http:
            raise CredentialsError(
                "a key would cross the network over plain HTTP; "
                "use https, or set `allow_plain_http = true` in a provider file"
            )
        self._secrets = sorted(
            (form, stand_in)
            for secret, stand_in in self._stand_ins.items()
            if len(secret) >= SHORTEST_SECRET
            for form in {secret, quote(secret, safe=""), secret.replace("/", "\\/")}
        )[::-1]

    def headers_for(self, method: str, url: str, body: bytes) -> dict[str, str]:
        return self._sign(method, url, self.headers, body) if self._sign else self.headers

    def redact(self, text: str) -> str:
        for secret, stand_in in self._secrets:
            text = text.replace(secret, stand_in)
        return text

    def redact_bytes(self, data: bytes) -> bytes:
        for secret, stand_in in self._secrets:
            data = data.replace(secret.encode(), stand_in.encode())
        return data

    def _expand(self, template: str) -> str:
        return PLACEHOLDER.sub(lambda match: self._variable(match[1]), template).strip()

    def _variable(self, name: str) -> str:
        value = os.environ.get(name, "").strip()
        if not value:
            raise CredentialsError(f"the environment variable {name} is not set")
        if not (value.isascii() and value.isprintable()):
            raise CredentialsError(f"the environment variable {name} holds characters that HTTP cannot carry")
        self._stand_ins[value] = f"${{{name}}}"
        return value

    def _show_header(self, name: str, template: str) -> str:
        if PLACEHOLDER.search(template) or not _SECRET_NAME.search(name):
            return template
        scheme, space, secret = template.rpartition(" ")
        return scheme + space + self._mask(secret) if scheme.isalpha() else self._mask(template)

    def _show_url(self, template: str) -> str:
        parts = urlsplit(template)
        login, at, host = parts.netloc.rpartition("@")
        login = ":".join(map(self._mask, login.split(":", 1)))
        pairs = (pair.partition("=") for pair in parts.query.split("&"))
        query = "&".join(
            name + eq + (self._mask(v) if _SECRET_NAME.search(name) else v) for name, eq, v in pairs
        )
        return parts._replace(netloc=login + at + host, query=query).geturl()

    def _mask(self, secret: str) -> str:
        if not secret or PLACEHOLDER.fullmatch(secret):
            return secret
        self._stand_ins[unquote(secret)] = MASK
        return MASK


def _is_set(variable: str | None) -> bool:
    return bool(variable and os.environ.get(variable, "").strip())


def _signing_for(provider: Provider, signing: Signing | None) -> Signing | None:
    if not signing or provider.key_env != signing.instead_of or _is_set(provider.key_env):
        return None
    if not (_is_set(signing.key_env) or provider.key_optional):
        raise CredentialsError(
            f"neither environment variable {provider.key_env} nor {signing.key_env} is set"
        )
    return signing if _is_set(signing.key_env) else None


def join_url(base: str, path: str) -> str:
    """`path` below `base`, keeping the query of each."""
    (base, _, base_query), (path, _, query) = base.partition("?"), path.partition("?")
    query = "&".join(filter(None, (base_query, query)))
    base = base.rstrip("/")
    if path.startswith("/v1/"):  # People give such a base URL both with and without its /v1.
        base = base.removesuffix("/v1")
    return base + path + (f"?{query}" if query else "")
