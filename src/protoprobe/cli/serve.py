"""`protoprobe serve`: the simulated provider on loopback, to try your own agent against."""

import argparse
import contextlib
from functools import partial

from protoprobe.core.errors import UsageError
from protoprobe.dialects import DEFAULT_DIALECT, DIALECTS
from protoprobe.reference.behaviours import behaviours_named
from protoprobe.reference.server import ReferenceServer
from protoprobe.reference.service import respond


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="protoprobe serve", description=__doc__)
    parser.add_argument(
        "--fault", action="append", default=[], help="see `protoprobe list faults`; may be repeated"
    )
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    options = parser.parse_args(arguments)
    behaviours = behaviours_named(",".join(options.fault))
    try:
        server = ReferenceServer(partial(respond, behaviours=behaviours), options.port)
    except (OSError, OverflowError) as error:
        raise UsageError(f"cannot listen on port {options.port}: {error}") from None

    lines = ["A simulated provider. Any key and any model name will do; Ctrl-C stops it."]
    for dialect in sorted(DIALECTS, key=lambda name: name != DEFAULT_DIALECT):
        faults = ", ".join(dict.fromkeys(each.name for each in behaviours if each.applies_to(dialect)))
        lines.append(f"  {dialect:<18}{server.base_url(dialect):<32}{faults or 'no fault'}")
    print("\n".join(lines), flush=True)
    with contextlib.closing(server.socket), contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()
    return 0
