"""Checking files with the analysis itself and with real flake8, inside the test's process."""

import contextlib
import io
import subprocess
import sys
import tokenize
from pathlib import Path

from flake8.main import cli

from flake8_spawnsafe.analysis import Run

# A cause in one file, and a script whose line 7 hands it to a worker.
LIBRARY = """\
def make():
    return lambda: 1
"""
SCRIPT = """\
from multiprocessing import Process

from library import make


def main():
    Process(target=make()).start()
"""
PAIR = {"library.py": LIBRARY, "main.py": SCRIPT}


def findings(path, run=None):
    with tokenize.open(path) as file:
        return (run or Run()).check(str(path), file.read())


def found(path, run=None):
    """`line: CODE` for each finding, followed by `path:line` of a cause in another file."""
    return [_summary(finding) for finding in findings(path, run)]


def flake8(*arguments):
    """The lines that flake8 prints about this plugin's codes."""
    output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(output):
        cli.main(["--jobs=1", *arguments])
    return [line for line in output.buffer.getvalue().decode().splitlines() if ": SPN" in line]


def python(*arguments, **options):
    """Run Python in a process of its own."""
    return subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8", timeout=300, **options)


def places(lines):
    """flake8's lines as `path:line: CODE`."""
    parts = (line.replace("\\", "/").removeprefix("./").split(":", 3) for line in lines)
    return [f"{path}:{number}: {text.split()[0]}" for path, number, _, text in parts]


def _summary(finding):
    summary = f"{finding.location.line}: {finding.code}"
    if finding.cause.path == finding.location.path:
        return summary
    return f"{summary} {Path(finding.cause.path).relative_to(finding.root).as_posix()}:{finding.cause.line}"
