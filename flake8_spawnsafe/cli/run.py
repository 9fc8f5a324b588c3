"""Run a program with spawn as its default start method, and explain why its workers fail.

This is the only command that executes your code. The program keeps its arguments, streams, signals and exit status;
the status is 1 if a worker fails because of spawn, or if --compare finds a difference.
"""

from __future__ import annotations

import argparse
import sys

from .main import fail


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] (SCRIPT | COMMAND | -m MODULE) [ARGS ...]"
    parser.add_argument(
        "--compare",
        action="store_true",
        help="also report bugs that raise nothing: state that a worker uses, and that fork would have given it",
    )
    parser.add_argument(
        "--python",
        metavar="PATH",
        help="the interpreter or environment to run in, from Python 3.9 on; it need not have spawnsafe",
    )
    parser.add_argument(
        "--start-method",
        choices=("spawn", "forkserver"),
        default="spawn",
        help="spawn is the default on macOS and Windows, forkserver on Linux from Python 3.14 (default: spawn)",
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, as `python -m` does")
    parser.add_argument(
        "program",
        nargs=argparse.REMAINDER,
        metavar="SCRIPT ARGS",
        help="the script, console script or module, then its own arguments",
    )


def execute(args: argparse.Namespace) -> int:
    from ..runtime import command, supervisor

    if sys.platform == "win32" and args.start_method == "forkserver":
        return fail("run", "Windows has no forkserver: leave out --start-method")
    program = args.program[1:] if args.program[:1] == ["--"] else args.program
    try:
        return supervisor.run(command.build(program, args.is_module, args.python), args.start_method, args.compare)
    except command.CannotRun as error:
        return fail("run", str(error))
