"""A provider's address and headers in two forms: one to send, and one that is safe to store and show."""

import base64
import os
import re
from urllib.parse import unquote, urlsplit

import httpx

from protoprobe.config.provider import Provider, is_loopback
from protoprobe.core.errors import UsageError
from protoprobe.core.placeholders import DUMMY_KEY, MASK, PLACEHOLDER, SECRET_NAME, keys_in_path, masked_path
from protoprobe.dialects import dialect_named
from protoprobe.dialects.base import Sign, Signing
from protoprobe.transport.redaction import Redactor

__tracebackhide__ = True  # pytest would print these frames' variables.

# A header or query field of any other name may carry a key, if its value is long enough to be one.
_SETTING_NAME = re.compile(r"accept.*|content-type|user-agent|host|origin|.*(?:version|beta|referer|title)")
_LONG_WORD = re.compile(r"[\w+/=.~%:-]{12,}")
_SETTING_VARIABLE = re.compile("_(?:REGION|RESOURCE|HOST|URL|ENDPOINT|MODEL|DEPLOYMENT|VERSION)$")


class CredentialsError(Exception):
    """The provider cannot be addressed as configured."""


class Credentials:
    def __init__(self, provider: Provider) -> None:
        self._model = provider.model or ""
        self._stand_ins: dict[str, str] = {}
        self._sign: Sign | None = None
        headers = self._header_templates(provider)
        self.headers = {name: self._expand(value) for name, value in headers.items()}
        self.shown_headers = {name: self._show_header(name, value) for name, value in headers.items()}
        self.base_url = self._address(provider.url)
        shown_url = self._show_url(provider.url)
        self.redactor = Redactor(self._stand_ins)
        # A key from the environment may have been pasted into the URL or a header as well.
        self.shown_base_url = self.redactor.text(shown_url)
        self.shown_headers = {name: self.redactor.text(value) for name, value in self.shown_headers.items()}
        # Such a key stays on this machine, so not even a proxy may carry it.
        self.must_stay_local = (
            bool(self._stand_ins) and self.base_url.startswith("http:") and not provider.allow_plain_http
        )
        if self.must_stay_local and not is_loopback(self.base_url):
            raise CredentialsError(
                "a key would cross the network over plain HTTP; "
                "use https, or set `allow_plain_http = true` in a provider file"
            )

    def headers_for(self, method: str, url: str, body: bytes) -> dict[str, str]:
        return self._sign(method, url, self.headers, body) if self._sign else self.headers

    def _header_templates(self, provider: Provider) -> dict[str, str]:
        dialect = dialect_named(provider.dialect)
        headers = {"content-type": "application/json", **dialect.headers}
        try:
            dialect.require_packages()
        except UsageError as error:
            raise CredentialsError(str(error)) from None
        if signing := _signing_for(provider, dialect.signing):
            self._sign = signing.signer(self._variable)
            headers["authorization"] = signing.shown_authorization
            headers |= {name: f"${{{v}}}" for name, v in signing.optional_headers.items() if _is_set(v)}
        elif provider.key_env and (_is_set(provider.key_env) or not provider.key_optional):
            self._stand_ins[_read(provider.key_env)] = f"${{{provider.key_env}}}"
            carriers = [dialect.key_header, *dialect.other_key_headers]
            if chosen := (provider.key_header or "").lower():
                carriers = [(chosen, "Bearer " if chosen == "authorization" else "")]
            headers |= {name: f"{prefix}${{{provider.key_env}}}" for name, prefix in carriers}
        return headers | {name.lower(): value for name, value in provider.headers.items()}

    def _address(self, template: str) -> str:
        """The URL as httpx reads it, so that the guard sees the host that the key would go to."""
        try:
            expanded = self._expand(template)
            self._show_url(expanded)  # For the keys inside a variable that holds a whole URL.
            url = httpx.URL(expanded)
            is_sound = url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16
        except (httpx.InvalidURL, ValueError):
            is_sound = False
        if not is_sound:
            raise CredentialsError("the URL is not a well-formed http:// or https:// address")
        if url.userinfo:
            login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
            self.headers["authorization"] = f"Basic {login}"
            self.shown_headers.pop("authorization", None)  # curl makes it from the URL as well.
            self._mask(login)
        return str(url.copy_with(userinfo=b"", fragment=None))

    def _expand(self, template: str) -> str:
        return PLACEHOLDER.sub(lambda match: self._variable(match[1]), template).strip()

    def _variable(self, name: str) -> str:
        value = _read(name)
        if SECRET_NAME.search(name) or not (_SETTING_VARIABLE.search(name) or "://" in value):
            self._stand_ins[value] = f"${{{name}}}"
            if (token := value.rpartition(" ")[2]) != value:  # Such as "Bearer …".
                self._mask(token)
        return value

    def _show_header(self, name: str, template: str) -> str:
        if PLACEHOLDER.search(template):
            return template
        if not SECRET_NAME.search(name):
            return template if _SETTING_NAME.fullmatch(name) else self._mask_long_words(template)
        scheme, space, secret = template.rpartition(" ")
        self._mask_long_words(re.sub("=(?=[^=])", " ", template))  # The values in a list of cookies.
        return scheme + space + self._mask(secret) if scheme.isalpha() else self._mask(template)

    def _show_url(self, template: str) -> str:
        parts = urlsplit(template)
        login, at, host = parts.netloc.rpartition("@")
        user, colon, password = login.partition(":")
        login = self._mask(user) + colon + self._mask(password)
        for key in keys_in_path(parts.path):
            self._mask(key)
        pairs = (pair.partition("=") for pair in parts.query.split("&"))
        query = "&".join(self._show_field(*pair) for pair in pairs)
        shown = parts._replace(
            netloc=login + at + host, path=masked_path(parts.path), query=query, fragment=""
        )
        return shown.geturl()

    def _show_field(self, name: str, equals: str, value: str) -> str:
        if not equals:
            return self._mask_long_words(name)
        if SECRET_NAME.search(unquote(name)):
            return f"{name}={self._mask(value)}"
        return f"{name}={value if _SETTING_NAME.fullmatch(name.lower()) else self._mask_long_words(value)}"

    def _mask_long_words(self, template: str) -> str:
        def shown(word: re.Match[str]) -> str:
            return word[0] if word[0] in self._model or DUMMY_KEY.fullmatch(word[0]) else self._mask(word[0])

        parts = PLACEHOLDER.split(template)
        return "".join(f"${{{p}}}" if odd % 2 else _LONG_WORD.sub(shown, p) for odd, p in enumerate(parts))

    def _mask(self, secret: str) -> str:
        if not secret or PLACEHOLDER.fullmatch(secret):
            return secret
        for spelling in (secret, unquote(secret)):
            self._stand_ins.setdefault(spelling, MASK)
        return MASK


def _read(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value:
        raise CredentialsError(f"the environment variable {variable} is not set")
    if not (value.isascii() and value.isprintable()):
        raise CredentialsError(f"the environment variable {variable} holds characters that HTTP cannot carry")
    return value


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
