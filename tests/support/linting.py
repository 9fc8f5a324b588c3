"""Linting programs through real flake8."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Report(NamedTuple):
    path: str
    line: int
    code: str
    message: str


def lint(programs, scratch, *options):
    """Map each program's folder to its sorted reports. One flake8 checks them all, each as a project of its own."""
    for number, program in enumerate(programs):
        shutil.copytree(program, scratch / str(number))
        (scratch / str(number) / ".git").mkdir()
    command = [sys.executable, "-m", "flake8", "--isolated", "--jobs=1", "--require-plugins=flake8-spawnsafe"]
    done = subprocess.run(
        [*command, "--exit-zero", "--format=%(path)s\t%(row)d\t%(code)s\t%(text)s", *options],
        cwd=scratch,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"flake8 failed:\n{done.stdout}{done.stderr}"

    reports = {program: [] for program in programs}
    for row in done.stdout.splitlines():
        path, line, code, message = row.split("\t", 3)
        number, *parts = Path(path).parts
        reports[programs[int(number)]].append(Report("/".join(parts), int(line), code, message))
    return {program: sorted(found) for program, found in reports.items()}
