"""Whichever of a probe's requests meets the deadline, the probe neither passes nor fails."""

import json

import pytest
from support import inline

from protoprobe.core.exchange import Mishap
from protoprobe.probing.preflight import GREETING
from protoprobe.transport.http import Transport
from protoprobe.transport.replay import ORIGIN


@pytest.mark.parametrize("doomed", [1, 2, 3])
def test_a_deadline_makes_a_probe_unreachable(tmp_path, monkeypatch, doomed):
    attempt, sent = Transport._attempt, {}

    def late(transport, path, body, *arguments, **options):
        exchange, was_stale = attempt(transport, path, body, *arguments, **options)
        probe = ORIGIN.get().probe
        if GREETING not in json.dumps(body):
            sent[probe] = sent.get(probe, 0) + 1
            if sent[probe] == doomed:  # With its status and its whole body, the likeliest to mislead.
                exchange.mishap, exchange.mishap_detail = Mishap.DEADLINE, "the deadline"
        return exchange, was_stale

    monkeypatch.setattr(Transport, "_attempt", late)
    verdicts = inline.run(tmp_path, "--provider=reference", "-k", "not streamed", "-q").verdicts
    hit = {probe: verdicts[probe] for probe, count in sent.items() if count >= doomed}
    assert hit
    assert {probe: verdict for probe, verdict in hit.items() if verdict != "unreachable"} == {}
    assert "fail" not in verdicts.values()
