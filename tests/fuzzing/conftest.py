"""Fuzzing the reference provider with no socket in between."""

from dataclasses import dataclass
from functools import partial
from itertools import count

import msgspec
import pytest

from protoprobe.config.provider import Provider
from protoprobe.core.behaviour import Behaviour, Kind, Stage
from protoprobe.dialects import DIALECTS
from protoprobe.fuzzing.effort import Effort
from protoprobe.fuzzing.record import Discovery
from protoprobe.fuzzing.verifier import fuzz
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.execute import execute
from protoprobe.probing.prober import Prober
from protoprobe.reference.behaviours import behaviours_named
from protoprobe.reference.service import simulated_exchange
from protoprobe.runs.model import Probe, Result


class Direct(Endpoint):
    """Each fault is a behaviour's name, or a function of the request and the correct server."""

    def __init__(self, dialect, faults):
        url = f"http://127.0.0.1{DIALECTS[dialect].base_path}"
        provider = Provider(name="p", url=url, dialect=dialect, model="m", backoff=0, stream_usage=True)
        super().__init__(provider, lambda _: None, is_settled=True, recording=self)
        self.bodies, self._ids, self._behaviours = [], count(), []
        for fault in faults:
            own = [Behaviour("planted", Kind.FAULT, "", Stage.SERVER, fault, None, None)]
            self._behaviours += behaviours_named(fault, dialect) if isinstance(fault, str) else own

    def answer(self, provider, origin, path, body):
        self.bodies.append(body)
        url, dialect, id = self.provider.url + path, self.provider.dialect, str(next(self._ids))
        return simulated_exchange(url, body, self._behaviours, id=id, dialect=dialect, provider=provider)


@dataclass
class Fuzzed:
    result: Result
    bodies: list

    @property
    def discoveries(self):
        texts = (text for name, text in self.result.measures.items() if name.startswith("cause "))
        return [msgspec.json.decode(text, type=Discovery) for text in texts]

    @property
    def faults(self):
        return [each for each in self.discoveries if not each.is_refusal]


def fuzz_with(*faults, budget=150, seed=0, dialect="openai-chat"):
    endpoint = Direct(dialect, faults)
    prober = Prober(endpoint, Probe(name="fuzz.generated_requests", area="fuzz", variant="once"))
    return Fuzzed(execute(partial(fuzz, prober, Effort(seed, budget)), prober), endpoint.bodies)


@pytest.fixture(scope="session")
def fuzzed():
    return fuzz_with


@pytest.fixture(scope="session")
def direct():
    return Direct
