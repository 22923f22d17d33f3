import os

import pytest


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    """No proxy and no extra certificates, whatever the machine has set."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
