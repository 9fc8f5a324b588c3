"""Finds Python code that works under fork and breaks under spawn or forkserver."""

from __future__ import annotations

import argparse
import errno
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..report.text import printable
from ..settings import SettingsError

# Only the chosen one is imported: `run` has no use for the analysis, nor `check` for libcst.
_COMMANDS = {
    "check": "report code that breaks under spawn",
    "fix": "rewrite that code, where the repair is clear",
    "run": "execute a program under spawn, and explain why its workers fail",
    "rule": "explain a rule, or list them all",
    "server": "serve findings and quick fixes to an editor",
}
ERROR = 2
_INTERRUPTED = 130
_OUTPUT_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(ERROR, f"{self.prog}: error: {printable(message)}; see `{self.prog} --help`\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    # A stream that was closed at the start is None. The exit status still tells the result.
    sys.stdout, sys.stderr = (stream or io.TextIOWrapper(io.BytesIO()) for stream in (sys.stdout, sys.stderr))
    name = _top_parser().parse_args(arguments[:1]).command
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _execute(name, arguments[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except SettingsError as error:
        return fail(name, str(error))
    except OSError as error:
        if _is_closed_pipe(error):  # As in `spawnsafe check | head`. Python would try to flush again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return _OUTPUT_CLOSED
        return fail(name, f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        if os.environ.get("SPAWNSAFE_RAISE"):
            raise
        return fail(name, f"internal error: {error!r}; set SPAWNSAFE_RAISE=1 for a traceback to report")
    return status


def fail(command: str, message: str) -> int:
    """Say in one line what went wrong, and return the status to exit with."""
    print(f"spawnsafe {command}: error: {printable(message)}", file=sys.stderr)
    return ERROR


def warn(command: str, message: str) -> None:
    print(f"spawnsafe {command}: warning: {printable(message)}", file=sys.stderr)


def _is_closed_pipe(error: OSError) -> bool:
    """Windows calls a write to one an invalid argument."""
    return error.errno == errno.EPIPE or (os.name == "nt" and error.errno == errno.EINVAL and not error.filename)


def _top_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="spawnsafe", description=__doc__, epilog="`spawnsafe COMMAND --help` lists its options.")
    parser.add_argument("--version", action="version", version=f"spawnsafe {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _execute(name: str, arguments: list[str]) -> int:
    command = importlib.import_module(f"{__package__}.{name}")
    parser = _Parser(prog=f"spawnsafe {name}", description=command.__doc__, allow_abbrev=False)
    command.add_arguments(parser)
    # Options may stand between paths, but those after the program of `run` are the program's.
    parse = parser.parse_args if name == "run" else parser.parse_intermixed_args
    return int(command.execute(parse(arguments)))
