"""A library that hangs, dies, prints or calls home spoils nothing. Each here is a stand-in in a real worker."""

import socket
from contextlib import closing
from dataclasses import replace

import pytest
from support.simulating import asking, simulate

from protoprobe.clients import process
from protoprobe.clients.catalogue import CLIENTS
from protoprobe.clients.examinee import Examinee
from protoprobe.clients.messages import Case, Hung
from protoprobe.clients.process import ClientProcess

STAND_IN = """
import os, socket, sys, time
from protoprobe.clients.messages import Answer

print("a banner")

def read(case):
    text = str(eval(case.body)) if case.body.startswith(b"(") else "wrong"
    return Answer(text=text, calls=[], finish="stop", tokens=None)

def signals(error):
    return []
"""
HELLO = simulate("openai-chat", asking("Hello."))


@pytest.fixture(autouse=True)
def stand_ins(tmp_path, monkeypatch):
    (tmp_path / "stand_in.py").write_text(STAND_IN)
    (tmp_path / "unloadable.py").write_text("import a_package_that_is_not_there")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


@pytest.fixture
def run():
    with closing(ClientProcess("stand_in")) as worker:
        yield lambda code: worker.feed(
            Case(status=200, content_type="", body=f"({code})".encode(), stream=False, tools={})
        )


def test_noise_goes_nowhere(run, capfd):
    assert (
        run("print('x' * 200_000), os.write(1, b'{'), os.write(2, b'y' * 200_000)").text
        == "(None, 1, 200000)"
    )
    assert capfd.readouterr() == ("", "")


def test_library_sees_no_key_and_no_tracing(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-libraries")
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    assert run("os.getenv('OPENAI_API_KEY'), os.getenv('LANGSMITH_TRACING')").text == "(None, 'false')"


def test_library_cannot_connect(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        assert run(f"socket.socket().connect({server.getsockname()})").exception == "PermissionError"
        with pytest.raises(BlockingIOError):
            server.accept()


def test_next_response_is_read_after_a_hang_or_a_death(run, monkeypatch):
    monkeypatch.setattr(process, "SECONDS_FOR_A_CASE", 0.5)
    assert run("time.sleep(600)") == Hung(0.5)
    monkeypatch.setattr(process, "SECONDS_FOR_A_CASE", 30)
    assert run("os._exit(7)").message == "the library ended its process, with status 7"
    assert run("'alive'").text == "alive"


def test_half_a_character_survives_the_way_back(run):
    assert list(run(r"'\ud83d' + '\ude00'").flaws) == ["characters"]


@pytest.mark.parametrize(
    ("changes", "gap"),
    [
        ({"adapter": "stand_in"}, "this version fails on a faultless reply (silently different: calls"),
        ({"adapter": "unloadable"}, "it does not load (ModuleNotFoundError: No module named 'a_package_that"),
        ({"packages": ("not-there",)}, "not-there not installed; run pip install 'protoprobe[clients]'"),
    ],
)
def test_unfit_library_is_never_the_providers_fault(changes, gap):
    with closing(Examinee(replace(CLIENTS[0], **changes))) as examinee:
        assert examinee.outcome_on(HELLO) is None
        assert examinee.gap.startswith(gap)
