"""Rewrite code that breaks under spawn, and keep each rewrite that a second analysis confirms. Nothing is run.

The exit status is 0 if no finding is left in the files, 1 if one is, and 2 for an error.
"""

from __future__ import annotations

import argparse
import difflib
import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..checking.files import find_files
from ..checking.parallel import check_files
from ..project.roots import is_within
from ..report import concise
from ..report.places import shown_path
from ..report.text import printable
from .main import fail
from .options import add_shared_arguments, settings_from
from .progress import with_progress

if TYPE_CHECKING:
    from ..fixes.repair import Repair


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] [PATH ...]"
    add_shared_arguments(parser)
    parser.add_argument("--diff", action="store_true", help="print the changes as a diff, and write nothing")
    parser.add_argument(
        "--unsafe-fixes", action="store_true", help="also make rewrites that may change what the program does"
    )


def execute(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    named = args.paths or [os.curdir]
    files = find_files(named, settings, args.force_exclude)
    results = with_progress(check_files(files, settings), len(files), sys.stderr)
    findings = [finding for found in results for finding in found]
    if not findings:
        print("Nothing to fix.", file=sys.stderr if args.diff else sys.stdout)
        return 0

    from ..fixes.repair import Repair  # libcst is slow to import, and most runs of a commit hook end above.

    # A link in a given folder may lead out of it.
    writable = {file for file in files if any(is_within(file, os.path.realpath(path)) for path in named)}
    repair = Repair(settings, writable.__contains__, args.unsafe_fixes)
    repair.run(findings)
    if args.diff:
        _print_diff(repair)
        print(*_report(repair, set(repair.texts), "would be fixed"), sep="\n", file=sys.stderr)
        return 1

    status = 1 if repair.left else 0
    written = set()
    try:
        for path, text in repair.texts.items():
            try:
                repair.originals[path].replace(text)
            except OSError as error:
                status = fail("fix", f"{shown_path(path)} was not written: {error.strerror}")
            else:
                written.add(path)
    except KeyboardInterrupt:
        # It may have come between the writing and the noting of a file, so ask the disk.
        changed = [path for path in repair.texts if Path(path).read_bytes() != repair.originals[path].content]
        fail("fix", f"interrupted; written so far: {', '.join(map(shown_path, changed)) or 'no file'}")
        raise
    print(*_report(repair, written, "fixed"), sep="\n")
    return status


def _report(repair: Repair, written: set[str], outcome: str) -> Iterator[str]:
    fixed = [one for one in repair.fixed if one.path in written]
    for one in fixed:
        yield printable(f"{shown_path(one.path)}: {one.code} {outcome}: {one.summary}")
    # One for each cause, in its own file if that has one.
    by_cause = sorted(repair.left, key=lambda pair: pair[0].location.path == pair[0].cause.path)
    left = {(finding.code, finding.cause): (finding, reason) for finding, reason in by_cause}
    for finding, reason in sorted(left.values(), key=lambda pair: pair[0].location):
        yield concise.line(finding)
        yield printable(f"  not fixed: {reason}")
    yield f"{len(fixed)} {outcome}, {len(left) + len(repair.fixed) - len(fixed)} left."


def _print_diff(repair: Repair) -> None:
    for path, text in sorted(repair.texts.items()):
        original, name = repair.originals[path], os.fsencode(shown_path(path))
        old, new = (list(io.BytesIO(content)) for content in (original.content, text.encode(original.encoding)))
        for line in difflib.diff_bytes(
            difflib.unified_diff, old, new, _in_patch(b"a/" + name), _in_patch(b"b/" + name)
        ):
            if sys.stdout.isatty():
                print(printable(line.decode(original.encoding, "replace").rstrip("\r\n").expandtabs()))
            else:  # The file's own bytes, or the patch would not apply.
                sys.stdout.buffer.write(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n")
    sys.stdout.flush()


def _in_patch(name: bytes) -> bytes:
    """A file's name as git writes it."""
    escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], name)
    return b'"%s"' % escaped if escaped != name else name + b"\t" * (b" " in name)
