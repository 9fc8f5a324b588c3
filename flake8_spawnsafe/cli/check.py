"""Report code that works under fork and breaks under spawn. Your code is read, and never imported or run.

The exit status is 0 if there is nothing to report, 1 if there is, and 2 for bad usage or an internal error.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Mapping

from ..analysis import Run
from ..checking.checker import analyse_file
from ..checking.documents import Document
from ..checking.files import find_files, is_excluded
from ..checking.parallel import analyse_files
from ..findings import Finding
from ..project.roots import project_root
from ..report import concise, full, github, json, notes, sarif
from ..report.report import Report
from ..report.text import Screen
from ..rules.not_analysed import NOT_ANALYSED
from .main import ERROR, fail
from .options import add_shared_arguments, settings_from
from .progress import with_progress

_FORMATS = {
    "full": full.render,
    "concise": concise.render,
    "json": json.render,
    "github": github.render,
    "sarif": sarif.render,
}
_FORMATS_THAT_MARK_FIXES = ("full", "json")
_STDIN = "-"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] [PATH ...]"
    add_shared_arguments(parser)
    parser.add_argument("--output-format", type=str.lower, choices=_FORMATS, default="full", help="(default: full)")
    parser.add_argument("--stdin-filename", metavar="PATH", help="check standard input as if it were saved at PATH")
    parser.add_argument("--exit-zero", action="store_true", help="exit with 0 even if there are findings")
    parser.add_argument("-v", "--verbose", action="store_true", help="list what the analysis could not see, and why")
    parser.add_argument("-j", "--jobs", type=_jobs, metavar="N", help="processes (default: all cores for many files)")


def execute(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    if args.stdin_filename or _STDIN in args.paths:
        named = [args.stdin_filename or "stdin"]
        if set(args.paths) - {_STDIN, *named}:
            return fail("check", "standard input cannot be checked together with other paths")
        path, content = os.path.realpath(named[0]), sys.stdin.buffer.read()
        files = [] if args.force_exclude and is_excluded(path, settings) else [path]
        results = [analyse_file(Run(settings), path, content)] if files else []
        unsaved = {path: content}
    else:
        named = args.paths or [os.curdir]
        files = find_files(named, settings, args.force_exclude)
        results = list(with_progress(analyse_files(files, settings, args.jobs), len(files), sys.stderr))
        unsaved = {}
    if not files and not args.force_exclude:
        print("spawnsafe check: warning: no Python files or notebooks found", file=sys.stderr)

    findings = [finding for result in results for finding in result.findings]
    gaps = sorted({gap for result in results for gap in result.gaps})
    fixes = _fixes(findings, unsaved) if findings and args.output_format in _FORMATS_THAT_MARK_FIXES else {}
    report = Report(findings, len(files), _root_of(named), fixes, unsaved, Screen.of(sys.stdout), gaps, args.verbose)
    sys.stdout.write(_FORMATS[args.output_format](report))
    if args.output_format != "full":
        sys.stderr.writelines(f"{line}\n" for line in notes.gap_list(report))
    if any(map(_is_internal_error, findings)):
        return ERROR
    return 1 if findings and not args.exit_zero else 0


def _jobs(value: str) -> int:
    if not value.isdecimal() or not int(value):
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {value!r}")
    return int(value)


def _fixes(findings: list[Finding], unsaved: dict[str, bytes]) -> Mapping[Finding, str]:
    from ..fixes import fixable

    # Input that cannot be decoded has only SPN001, for which there is no fix.
    analysed = [finding for finding in findings if finding.code != NOT_ANALYSED.code]
    texts = {path: Document.load(path, content).text for path, content in unsaved.items() if analysed}
    return fixable(analysed, texts)


def _root_of(paths: list[str]) -> str:
    common = os.path.commonpath([os.path.realpath(path) for path in paths])
    return project_root(common if os.path.isdir(common) else os.path.dirname(common))


def _is_internal_error(finding: Finding) -> bool:
    return finding.code == NOT_ANALYSED.code and "internal error" in finding.problem
