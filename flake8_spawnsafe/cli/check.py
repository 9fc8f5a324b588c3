"""Report code that works under fork and breaks under spawn. Your code is read, and never imported or run.

The exit status is 0 if there is nothing to report, 1 if there is, and 2 for bad usage or an internal error.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Collection, Mapping, Sequence

from ..analysis import Run
from ..checking.baseline import Baselines, is_internal_error
from ..checking.checker import analyse_file
from ..checking.documents import Document
from ..checking.files import find_files, is_excluded
from ..checking.idle import idle_settings
from ..checking.parallel import analyse_files
from ..findings import Analysis, Finding
from ..project.roots import project_root
from ..report import concise, full, github, json, notes, sarif, statistics
from ..report.report import Report
from ..report.text import Screen
from ..rules.not_analysed import NOT_ANALYSED
from ..settings import Settings
from . import baseline
from .main import ERROR, fail, warn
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
_FORMATS_FOR_PEOPLE = ("full", "concise")
_STDIN = "-"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] [PATH ...]"
    add_shared_arguments(parser)
    parser.add_argument(
        "--with-importers", action="store_true", help="also report other files' findings that pass through these"
    )
    parser.add_argument("--write-baseline", metavar="FILE", help="record today's findings in FILE, and exit with 0")
    parser.add_argument("--output-format", type=str.lower, choices=_FORMATS, default="full", help="(default: full)")
    parser.add_argument("--statistics", action="store_true", help="count the problems for each rule")
    parser.add_argument("--stdin-filename", metavar="PATH", help="check standard input as if it were saved at PATH")
    parser.add_argument("--exit-zero", action="store_true", help="exit with 0 even if there are findings")
    parser.add_argument("-v", "--verbose", action="store_true", help="list what the analysis could not see, and why")
    parser.add_argument("-j", "--jobs", type=_jobs, metavar="N", help="processes (default: all cores for many files)")


def execute(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    reads_stdin = args.stdin_filename or _STDIN in args.paths
    if problem := _misuse(args, reads_stdin):
        return fail("check", problem)
    if reads_stdin:
        named = [os.path.realpath(args.stdin_filename or "stdin")]
        files = [] if args.force_exclude and is_excluded(named[0], settings) else named
        unsaved = {named[0]: sys.stdin.buffer.read()}
    else:
        named = [os.path.realpath(path) for path in args.paths or [os.curdir]]
        files = find_files(args.paths or named, settings, args.force_exclude)
        unsaved = {}
    if not files and not args.force_exclude:
        warn("check", "no Python files or notebooks found")

    # Mistakes in the settings and baselines are told before the wait for the analysis.
    run, baselines = Run(settings._replace(baseline="") if args.write_baseline else settings), Baselines(unsaved)
    in_use = dict.fromkeys(map(run.settings_for, files or [os.path.join(path, "any.py") for path in named]))
    for warning in dict.fromkeys(warning for some in in_use for warning in idle_settings(some)):
        warn("check", warning)
    for some in in_use:
        baselines.new([], some.baseline)

    results = _analyse(files, unsaved, settings, args)
    findings = [
        finding
        for path, result in results.items()
        for finding in baselines.new(result.findings, run.settings_for(path).baseline)
    ]
    if args.write_baseline:
        return baseline.write(args.write_baseline, findings, named, unsaved)
    marks_fixes = findings and args.output_format in _FORMATS_THAT_MARK_FIXES
    report = Report(
        findings,
        len(results),
        _root_of(named),
        _fixes(findings, unsaved) if marks_fixes else {},
        unsaved,
        Screen.of(sys.stdout),
        gaps=sorted({gap for result in results.values() for gap in result.gaps}),
        verbose=args.verbose,
        in_baseline=len(baselines.matched),
        outdated_entries=baseline.count_outdated(baselines, named, in_use),
    )
    _print(report, args.output_format, args.statistics)
    if any(map(is_internal_error, findings)):
        return ERROR
    return 1 if findings and not args.exit_zero else 0


def _misuse(args: argparse.Namespace, reads_stdin: bool) -> str | None:
    if reads_stdin and (set(args.paths) - {_STDIN, args.stdin_filename or "stdin"} or args.with_importers):
        return "standard input cannot be checked together with other paths"
    if reads_stdin and sys.stdin is None:
        return "standard input is closed"
    if args.write_baseline is not None and args.with_importers:
        return "--write-baseline records whole files, and cannot be used with --with-importers"
    if args.write_baseline is not None and not baseline.may_be_one(args.write_baseline):
        return f"--write-baseline takes a file to write, such as spawnsafe-baseline.json, not {args.write_baseline!r}"
    return None


def _analyse(
    files: Sequence[str], unsaved: Mapping[str, bytes], settings: Settings, args: argparse.Namespace
) -> dict[str, Analysis]:
    if unsaved:
        return {path: analyse_file(Run(settings), path, unsaved[path]) for path in files}
    given, paths = set(files), files
    if args.with_importers:
        from ..checking.importers import importers_of

        paths = sorted([*files, *importers_of(given, settings)])
    results = with_progress(analyse_files(paths, settings, args.jobs), len(paths), sys.stderr)
    return {
        path: result if path in given else _passing_through(given, result)
        for path, result in zip(paths, results, strict=True)
    }


def _passing_through(paths: Collection[str], analysis: Analysis) -> Analysis:
    return Analysis(
        [
            finding
            for finding in analysis.findings
            if finding.cause.path in paths or any(step.location.path in paths for step in finding.route)
        ],
        [gap for gap in analysis.gaps if gap.location.path in paths],
    )


def _print(report: Report, output_format: str, counts: bool) -> None:
    """What would spoil a format goes to standard error."""
    counts_instead = counts and output_format in _FORMATS_FOR_PEOPLE
    sys.stdout.write(statistics.render(report) if counts_instead else _FORMATS[output_format](report))
    if counts and not counts_instead:
        sys.stderr.write(statistics.render(report))
    if counts_instead or output_format != "full":
        sys.stderr.writelines(f"{line}\n" for line in (*notes.gap_list(report), *notes.baseline_counts(report)))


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
    common = os.path.commonpath(paths)
    return project_root(common if os.path.isdir(common) else os.path.dirname(common))
