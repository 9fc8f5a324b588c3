"""Measure the time and memory that checking takes. The exit status is 1 if a figure is past its bound."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator

from . import committing, cost, editing, growth, limits, phases, running
from .measuring import Figure


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    costs = commands.add_parser("cost", help=cost.__doc__, description=cost.__doc__)
    costs.add_argument("paths", nargs="+", metavar="PATH", help="a tree, or one file as an editor checks it")
    costs.add_argument("--plain", action="store_true", help="the files have nothing to do with workers")
    scaling = commands.add_parser("scaling", help="the time for ten times the modules, or ten times the length")
    package = commands.add_parser("package", help="time and memory for one file, in a package ten times as large")
    runs = commands.add_parser("run", help=running.__doc__, description=running.__doc__)
    runs.add_argument("--python", default=sys.executable, help="the interpreter that runs the programs")
    for command in (costs, scaling, package, runs):
        command.add_argument("--rounds", type=int, default=3, help="the least time counts (default: %(default)s)")
    for command in (scaling, package):
        command.add_argument("--size", type=int, default=200, help="of the smaller project (default: %(default)s)")
    split = commands.add_parser("phases", help=phases.__doc__, description=phases.__doc__)
    split.add_argument("path", metavar="PATH", help="a tree or a file")
    commands.add_parser("memory", help="peak memory of flake8 with the plugin on a million generated lines")
    extremes = commands.add_parser("limits", help=limits.__doc__, description=limits.__doc__)
    extremes.add_argument("words", nargs="*", metavar="WORD", help="only the cases with one of these in their name")
    server = commands.add_parser("server", help=editing.__doc__, description=editing.__doc__)
    server.add_argument("file", metavar="FILE")
    server.add_argument("--edits", type=int, default=1000, help="(default: %(default)s)")
    commit = commands.add_parser("commit", help=committing.__doc__, description=committing.__doc__)
    commit.add_argument("tree", metavar="TREE")
    commit.add_argument("files", nargs="+", metavar="FILE", help="relative to TREE")

    within_bounds = True
    for figure in _figures(parser.parse_args()):
        print(f"{'ok  ' if figure.within_bound else 'OVER'} {figure.name}: {figure.text}", flush=True)
        within_bounds &= figure.within_bound
    return 0 if within_bounds else 1


def _figures(options: argparse.Namespace) -> Iterator[Figure]:
    if options.command == "cost":
        yield from (cost.measure(path, options.rounds, not options.plain) for path in options.paths)
    elif options.command == "scaling":
        yield from growth.measure_time(options.size, options.rounds)
    elif options.command == "package":
        yield from growth.measure_one_file(options.size, options.rounds)
    elif options.command == "phases":
        yield from phases.measure(options.path)
    elif options.command == "run":
        yield from running.measure(options.python, options.rounds)
    elif options.command == "memory":
        yield growth.measure_memory()
    elif options.command == "server":
        yield from editing.measure(options.file, options.edits)
    elif options.command == "commit":
        yield from committing.measure(options.tree, options.files)
    else:
        yield from limits.measure(options.words)


if __name__ == "__main__":
    raise SystemExit(main())
