import pytest

from protoprobe.config.provider import Provider
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.execute import execute
from protoprobe.probing.prober import Prober
from protoprobe.reference.server import ReferenceServer
from protoprobe.reference.service import respond
from protoprobe.runs.model import Probe


@pytest.fixture
def verify():
    """Runs `verifier(provider)` in this process against `responder`, and gives its result."""

    def run(verifier, responder=respond, *, dialect="openai-chat", **settings):
        with ReferenceServer(responder) as server:
            url = server.base_url(dialect)
            provider = Provider(name="p", url=url, dialect=dialect, model="m", backoff=0, **settings)
            endpoint = Endpoint(provider, lambda exchange: None)
            prober = Prober(endpoint, Probe(name="own.probe", area="own", variant="whole"))
            try:
                return execute(lambda: verifier(prober), prober)
            finally:
                endpoint.close()

    return run


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
