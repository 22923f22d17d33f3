"""The suite against two real builds of llama.cpp with a weak model."""

import os
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx
from support.running import probe
from support.serving import free_port
from support.shared import ROOT, unavailable

SELECTION = (
    "(required_overrides_the_prompt or json_mode_overrides or named_overrides_the_prompt) and streamed"
)


@contextmanager
def real_server(name):
    if not os.environ.get("PROTOPROBE_REAL_SERVERS"):
        unavailable(
            "set PROTOPROBE_REAL_SERVERS=1 to install and run real servers (see docs/real-servers.md)"
        )
    port = free_port()
    # Greedy decoding makes the weak model's answers, and so this test, repeatable.
    command = [ROOT / "servers" / "serve", name, str(port), "--temp", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not is_healthy(port):
                assert server.poll() is None, f"servers/serve {name} did not start"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def is_healthy(port):
    with suppress(httpx.HTTPError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


def verdicts_on(name, tmp_path):
    with real_server(name) as url:
        done = probe(tmp_path, f"--provider={url}", "--probe-concurrency=1", "-k", SELECTION, timeout=600)
    return {probe.removesuffix("[streamed]"): verdict for probe, verdict in done.verdicts.items()}


def test_new_build_ignores_all_three(tmp_path):
    assert verdicts_on("llamacpp", tmp_path) == {
        "choice.required_overrides_the_prompt": "fail",
        "choice.named_overrides_the_prompt": "fail",
        "structured.json_mode_overrides_the_prompt": "fail",
    }


def test_old_build_ignores_only_the_named_choice(tmp_path):
    assert verdicts_on("llamacpp-old", tmp_path) == {
        "choice.required_overrides_the_prompt": "pass",
        "choice.named_overrides_the_prompt": "fail",
        "structured.json_mode_overrides_the_prompt": "pass",
    }
