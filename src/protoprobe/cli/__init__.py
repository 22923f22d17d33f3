"""The `protoprobe` command. Each subcommand is a module with a `main(arguments)`, imported only when it runs."""

import argparse
import sys
from importlib import import_module

from protoprobe.core.errors import UsageError
from protoprobe.core.garbage import seldom_collecting
from protoprobe.core.terminal import silence

USAGE_ERROR = 4  # As in pytest.
INTERRUPTED = 2

COMMANDS = {
    "run": "probe providers; takes the options of pytest",
    "check": "judge recorded traffic, with no network and no key",
    "compare": "say whether a candidate run is worse than a baseline",
    "report": "put runs side by side in one HTML report",
    "clients": "feed a run's recorded bytes to real client libraries",
    "serve": "run the simulated provider, with faults if you like",
    "list": "list probes, rules, providers or faults",
    "matrix": "show which rule or probe catches each fault, on each dialect",
    "init": "write a starting point for your own providers, scenarios, probes and rules",
}


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="protoprobe",
        description="Will my agent still work on this provider, and if not, exactly what breaks?",
        epilog="commands:\n" + "\n".join(f"  {name:<9}{purpose}" for name, purpose in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="see protoprobe COMMAND --help")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    try:
        parsed = parser.parse_args(arguments)
        with seldom_collecting():
            return int(import_module(f"protoprobe.cli.{parsed.command}").main(parsed.arguments))
    except UsageError as error:
        print(f"protoprobe {parsed.command}: {error}", file=sys.stderr)
        return USAGE_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        silence(sys.stdout)
        return INTERRUPTED
    except OSError as error:  # Such as pytest's own temporary files, on a full disk.
        print(f"protoprobe: {error}", file=sys.stderr)
        return USAGE_ERROR
    except SystemExit as exit:
        if exit.code == 2:  # argparse's status for bad usage is ours for "not verified".
            return USAGE_ERROR
        raise


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # Too slow to import for every command.

        print(f"protoprobe {version('protoprobe')}")
        parser.exit()
