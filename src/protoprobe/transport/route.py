"""The way to a provider: its proxy and the certificates to trust, from the variables that httpx reads."""

import ssl
from importlib.util import find_spec

import httpx

# httpx has no public way to ask which proxy it would use. Its Client knows, but also keeps cookies from one
# probe to the next and logs each URL, key and all.
from httpx._utils import URLPattern, get_environment_proxies

from protoprobe.transport.credentials import CredentialsError
from protoprobe.transport.sockets import Backend, OnSocket

__tracebackhide__ = True  # pytest would print these frames' variables.


class Route:
    def __init__(self, base_url: str, *, may_use_proxy: bool) -> None:
        url = httpx.URL(base_url)
        self._proxy = _proxy_for(url) if may_use_proxy else None
        # Loading the CA bundle takes longer than a local request, and plain HTTP has no use for it.
        self._tls = _trust() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.via = f" through the proxy at {self._proxy.url.netloc.decode()}" if self._proxy else ""

    def open(self, on_socket: OnSocket) -> httpx.HTTPTransport:
        transport = httpx.HTTPTransport(verify=self._tls, proxy=self._proxy)
        # httpx does not pass this option of httpcore's on. Deadlines depend on it, so its loss must be loud.
        if not hasattr(transport._pool, "_network_backend"):
            raise RuntimeError(f"protoprobe does not work with httpx {httpx.__version__} and its httpcore")
        transport._pool._network_backend = Backend(on_socket)
        return transport


def _proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    try:
        proxies = {URLPattern(pattern): proxy for pattern, proxy in get_environment_proxies().items()}
        address = next((proxies[pattern] for pattern in sorted(proxies) if pattern.matches(url)), None)
        proxy = httpx.Proxy(address) if address else None
    except (ValueError, httpx.InvalidURL):
        raise CredentialsError(
            f"{url.scheme.upper()}_PROXY, ALL_PROXY or NO_PROXY is malformed; "
            "a proxy is an http://, https:// or socks5:// address"
        ) from None
    if proxy and proxy.url.scheme.startswith("socks") and not find_spec("socksio"):
        raise CredentialsError("a SOCKS proxy is set, which needs: pip install 'httpx[socks]'")
    return proxy


def _trust() -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise CredentialsError(f"cannot load the certificates in SSL_CERT_FILE: {error}") from None
