"""The process in which one client library runs: a line in for each case, and a line out.

`python -m protoprobe.clients.worker ADAPTER SECONDS_TO_START SECONDS_FOR_A_CASE`
"""

import faulthandler
import os
import re
import sys
from importlib import import_module
from types import ModuleType

import msgspec

from protoprobe.clients.messages import Answer, Case, Raised
from protoprobe.core.jsontext import dump_bytes, dumps, loads

LONGEST_MESSAGE = 300

_SURROGATE = re.compile("[\ud800-\udfff]")
_NETWORK = ("socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo", "socket.gethostbyname")


def feed(adapter: ModuleType, case: Case) -> Answer | Raised:
    try:
        answer: Answer = adapter.read(case)
    except Exception as error:
        return msgspec.structs.replace(_raised(error), signals=adapter.signals(error))
    # Looked for here, since the way back through JSON would join the halves again.
    if _SURROGATE.search(dumps([answer.text, *(call.arguments for call in answer.calls)])):
        answer.flaws["characters"] = "half a surrogate pair, which cannot be printed or sent back"
    return answer


def main(name: str, seconds_to_start: float, seconds: float) -> None:
    # Whatever a library prints goes where standard error goes, and not among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.addaudithook(_refuse_the_network)

    def send(message: Answer | Raised | None) -> None:
        faulthandler.cancel_dump_traceback_later()
        answers.write(dump_bytes(msgspec.to_builtins(message)) + b"\n")
        answers.flush()

    # This watchdog needs no Python thread, so it also ends a library that is stuck in compiled code.
    faulthandler.dump_traceback_later(seconds_to_start, exit=True)
    try:
        adapter = import_module(name)
    except Exception as error:
        send(_raised(error))
        return
    send(None)
    for line in sys.stdin.buffer:
        faulthandler.dump_traceback_later(seconds, exit=True)
        send(feed(adapter, msgspec.convert(loads(line.decode()), Case)))


def _raised(error: Exception) -> Raised:
    return Raised(type(error).__name__, " ".join(str(error).split())[:LONGEST_MESSAGE])


def _refuse_the_network(event: str, _: object) -> None:
    if event in _NETWORK:
        raise PermissionError("a client that is fed a recording may not use the network")


if __name__ == "__main__":
    main(sys.argv[1], *map(float, sys.argv[2:]))
