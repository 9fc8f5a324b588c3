"""Run a program with spawn as its default start method, and explain why its workers fail.

This is the only command that executes your code. The program keeps its arguments, streams, signals and exit status;
the status is 1 if a worker cannot start.
"""

from __future__ import annotations

import argparse
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--start-method {spawn,forkserver}] (SCRIPT | -m MODULE) [ARGS ...]"
    parser.add_argument(
        "--start-method",
        choices=("spawn", "forkserver"),
        default="spawn",
        help="spawn is the default on macOS and Windows, forkserver on Linux from Python 3.14 (default: spawn)",
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, as `python -m` does")
    parser.add_argument(
        "program", nargs=argparse.REMAINDER, metavar="SCRIPT ARGS", help="the script or module, then its own arguments"
    )


def execute(args: argparse.Namespace) -> int:
    from ..runtime.supervisor import run

    program = args.program[1:] if args.program[:1] == ["--"] else args.program
    if not program:
        print("spawnsafe run: error: name a script, or a module after -m", file=sys.stderr)
        return 2
    return run(["-m" if args.is_module else "--", *program], args.start_method)
