"""A key goes to its provider's origin and nowhere else. Every address that is sent to is on loopback."""

import base64
import select
import socket
import ssl

import pytest
import trustme
from support.raw import Call, greeting, raw_server, transport_to

from protoprobe.config.provider import Provider
from protoprobe.core.exchange import Mishap
from protoprobe.transport.credentials import Credentials, CredentialsError

KEY = "sk-live-4f9aB7c2D1e8F3a6"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    """The file of a CA, and a server's context with a certificate from it."""
    issuer, file = trustme.CA(), tmp_path_factory.mktemp("ca") / "ca.pem"
    issuer.cert_pem.write_to_path(file)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("127.0.0.1").configure_cert(context)
    return str(file), context


def send(url, **settings):
    with transport_to(url, retries=0, **settings) as transport:
        return transport.send(*greeting())


def tunnel(call):
    with socket.create_connection(("127.0.0.1", int(call.target.rpartition(":")[2]))) as far:
        call.write(b"HTTP/1.1 200 OK\r\n\r\n")
        other = {far: call.connection, call.connection: far}
        while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
            other[ready].sendall(data)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(status):
    with (
        raw_server() as elsewhere,
        raw_server(lambda call: call.reply(b"", status, {"location": elsewhere.url})) as server,
    ):
        assert send(server.url, key_env="MY_KEY").status == status
    assert (len(server.calls), elsewhere.calls) == (1, [])


def test_a_key_quoted_in_a_request_does_not_go_to_another_provider(monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "zz-other-8Hq2Wm5Tr9Yc3Xn7")
    with (
        raw_server() as server,
        transport_to(server.url, key_env="MY_KEY"),
        transport_to(server.url, key_env="MY_KEY") as twin,
        transport_to(server.url, key_env="OTHER_KEY") as other,
        transport_to(server.url) as keyless,
    ):
        kept = [each.send("/chat/completions", {"user": KEY}).request_body for each in (twin, other, keyless)]
    assert [KEY.encode() in call.body for call in server.calls] == [True, False, False]
    assert kept == [{"user": "${MY_KEY}"}] * 3


# Credentials opens no socket, so nothing is sent to these.
@pytest.mark.parametrize(
    "settings",
    [
        {"url": "http://llm.invalid/v1", "key_env": "MY_KEY"},
        {"url": "http://localhost.invalid/v1", "key_env": "MY_KEY"},
        {"url": "http://127.0.0.1.invalid/v1", "key_env": "MY_KEY"},
        {"url": "http://127.0.0.1@llm.invalid/v1", "key_env": "MY_KEY"},
        {"url": "${SHOUTED_URL}", "key_env": "MY_KEY"},
        {"url": "http://llm.invalid/v1?key=abc"},
        {"url": "http://me:pw@llm.invalid/v1"},
        {"url": f"http://llm.invalid/{KEY}/v1"},
        {"url": "http://llm.invalid/v1", "headers": {"x-anything": "${MY_KEY}"}},
        {"url": "http://llm.invalid/v1", "headers": {"x-anything": KEY}},
    ],
)
def test_plain_http_beyond_loopback_needs_the_file_to_say_so(settings, monkeypatch):
    monkeypatch.setenv("SHOUTED_URL", "HTTP://LLM.invalid/v1")
    with pytest.raises(CredentialsError, match="allow_plain_http"):
        Credentials(Provider(name="p", **settings))
    assert not Credentials(Provider(name="p", allow_plain_http=True, **settings)).must_stay_local


def test_plain_http_with_no_key_is_fine(monkeypatch):
    monkeypatch.setenv("BASE", "http://llm.invalid/v1")
    headers = {"x-team": "search", "x-model": "gpt-4o-mini-2024", "api-version": "2025-04-01-preview"}
    credentials = Credentials(Provider(name="p", url="${BASE}", model="gpt-4o-mini-2024", headers=headers))
    assert credentials.shown_base_url == "${BASE}"
    assert headers.items() <= credentials.shown_headers.items()


@pytest.mark.parametrize("url", ["ftp://h", "llm.invalid/v1", "http://[::1/v1", "http://h:99999", "http://"])
def test_a_malformed_url_is_a_clear_error(url, monkeypatch):
    monkeypatch.setenv("BASE_URL", url)
    with pytest.raises(CredentialsError, match="well-formed"):
        Credentials(Provider(name="p", url="${BASE_URL}"))


def test_a_login_in_the_url_is_sent_as_httpx_sends_it():
    with raw_server() as server:
        exchange = send(f"http://me:p%40ssw0rd-1@{server.address}/v1")
    assert server.calls[0].headers["authorization"] == "Basic " + base64.b64encode(b"me:p@ssw0rd-1").decode()
    assert exchange.url.startswith("http://***:***@")


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_a_proxy_carries_plain_http_but_no_key_unasked(variable, monkeypatch):
    with raw_server() as server, raw_server() as proxy:
        monkeypatch.setenv(variable, f"http://{proxy.address}")
        send(server.url)
        send(server.url, key_env="MY_KEY", allow_plain_http=True)
        assert [call.target for call in proxy.calls] == [f"{server.url}/chat/completions"] * 2
        send(server.url, key_env="MY_KEY")
        monkeypatch.setenv("NO_PROXY", "other.invalid, 127.0.0.1")
        send(server.url)
        assert (len(proxy.calls), len(server.calls)) == (2, 2)


def test_certificates_are_checked_against_ssl_cert_file(authority, monkeypatch):
    with raw_server(tls=authority[1]) as server:
        refused = send(server.url, key_env="MY_KEY")
        assert (refused.mishap, server.calls) == (Mishap.CONNECT, [])
        assert "CERTIFICATE_VERIFY_FAILED" in refused.mishap_detail
        monkeypatch.setenv("SSL_CERT_FILE", authority[0])
        assert send(server.url, key_env="MY_KEY").status == 200


def test_tls_keeps_its_connection_and_the_deadline(authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", authority[0])
    with raw_server(tls=authority[1]) as server, transport_to(server.url, retries=0) as transport:
        assert [transport.send(*greeting()).status for _ in range(3)] == [200] * 3
        server.behave = lambda call: (call.begin(), call.repeat(b" "))
        assert transport.send(*greeting(), timeout=0.5).mishap is Mishap.DEADLINE
    assert len({call.connection for call in server.calls}) == 1


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_tunnel_hides_the_key_and_keeps_the_deadline(authority, monkeypatch, scheme):
    with (
        raw_server(tls=authority[1]) as server,
        raw_server(tunnel, authority[1] if scheme == "https" else None) as proxy,
    ):
        monkeypatch.setenv("SSL_CERT_FILE", authority[0])
        monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://me:pw@{proxy.address}")
        assert send(server.url, key_env="MY_KEY").status == 200
        server.behave = lambda call: (call.begin(), call.repeat(b" "))
        assert send(server.url, timeout=1).mishap is Mishap.DEADLINE
    assert (proxy.calls[0].method, proxy.calls[0].target) == ("CONNECT", server.address)
    assert "proxy-authorization" in proxy.calls[0].headers
    assert KEY not in str(proxy.calls[0].headers)
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"


def test_a_proxy_that_refuses_is_named_without_its_password(authority, monkeypatch):
    with (
        raw_server(Call.answer, authority[1]) as server,
        raw_server(lambda call: call.reply(b"", 407)) as proxy,
    ):
        monkeypatch.setenv("SSL_CERT_FILE", authority[0])
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:hunter2@{proxy.address}")
        detail = send(server.url).mishap_detail
    assert f"through the proxy at {proxy.address}: 407" in detail
    assert "hunter2" not in detail


@pytest.mark.parametrize(
    ("variable", "value"),
    [("HTTPS_PROXY", "gopher://me:hunter2@127.0.0.1"), ("SSL_CERT_FILE", "/no/such.pem")],
)
def test_a_bad_variable_is_named(variable, value, monkeypatch):
    monkeypatch.setenv(variable, value)
    with pytest.raises(CredentialsError, match=variable) as raised:
        transport_to("https://127.0.0.1/v1")
    assert "hunter2" not in str(raised.value)
