"""A client library at arm's length, where it can hang, die or print without harm to the run."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import msgspec

from protoprobe.clients.messages import Case, Hung, Raised, Returned
from protoprobe.core.jsontext import dump_bytes, loads

SECONDS_TO_START, SECONDS_FOR_A_CASE = 120.0, 30.0

# Only what Python needs: no key, proxy or tracing setting of the user's reaches a library.
_INHERITED = (
    *("PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE"),
    *("SYSTEMROOT", "USERPROFILE", "APPDATA", "TEMP"),
)
_NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OTEL_SDK_DISABLED": "true",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "PYDANTIC_DISABLE_PLUGINS": "__all__",
    "DO_NOT_TRACK": "1",
}


class CannotStart(Exception):
    pass


class ClientProcess:
    """Starts when first fed, and again after it has hung or died."""

    def __init__(self, adapter: str) -> None:
        self.deaths = 0
        self._adapter = adapter
        self._process: subprocess.Popen[bytes] | None = None

    def feed(self, case: Case) -> Returned:
        if not self._process:
            self._start()
        returned = self._ask(dump_bytes(msgspec.to_builtins(case)) + b"\n", SECONDS_FOR_A_CASE)
        assert returned
        return returned

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()

    def _start(self) -> None:
        limits = (str(SECONDS_TO_START), str(SECONDS_FOR_A_CASE))
        try:
            self._process = subprocess.Popen(
                # -P: a file in the user's folder must not stand in for a library.
                [sys.executable, "-P", "-m", "protoprobe.clients.worker", self._adapter, *limits],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={name: os.environ[name] for name in _INHERITED if name in os.environ} | _NO_TELEMETRY,
                start_new_session=True,  # Ctrl-C must not look like the library's crash.
            )
        except OSError as error:
            raise CannotStart(error) from None
        match self._ask(b"", SECONDS_TO_START):
            case Raised(exception, message):
                self.close()
                raise CannotStart(f"{exception}: {message}")
            case Hung(seconds):
                raise CannotStart(f"still loading after {seconds:g} s")

    def _ask(self, line: bytes, seconds: float) -> Returned | None:
        """The worker keeps its own deadline, by exiting."""
        process, started = self._process, time.monotonic()
        assert process and process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(line)
            process.stdin.flush()
        if (answer := process.stdout.readline()).endswith(b"\n"):
            returned: Returned | None = msgspec.convert(loads(answer.decode()), Returned | None)
            return returned
        self.deaths += 1
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        self.close()
        if time.monotonic() - started >= seconds:
            return Hung(seconds)
        return Raised("ProcessExit", f"the library ended its process, with status {process.returncode}")
