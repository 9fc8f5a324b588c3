"""Runs the user's program, reads the failures that its processes log, and decides how the command ends."""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path
from typing import BinaryIO

from . import records
from .explanation import explain
from .program import Program, end_by_signal
from .records import Failure, Severity

_STARTUP = Path(__file__).with_name("startup")


def run(arguments: list[str], start_method: str) -> int:
    """Runs `python ARGUMENTS`, and returns the exit status. If a signal ends the program, it ends this process too."""
    with tempfile.TemporaryDirectory(prefix="spawnsafe-") as folder, Path(folder, "failures").open("x+b") as log:
        environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(filter(None, [str(_STARTUP), os.environ.get("PYTHONPATH")])),
            "SPAWNSAFE_RUN": f"{start_method}:{log.name}",
        }
        status = _supervise(Program([sys.executable, *arguments], environment), log)
    if status < 0:
        end_by_signal(-status)
    return status


def _supervise(program: Program, log: BinaryIO) -> int:
    failures: list[Failure] = []
    status, is_fatal = None, False
    while status is None and not is_fatal:
        program.pause()
        status = program.status
        news = _read(log)
        failures += news
        is_fatal = any(failure.severity is Severity.FATAL for failure in news)

    was_stopped = is_fatal and program.interrupt_unless_it_ends()
    if is_fatal or (status and failures):
        program.end_all()
    failures += _read(log)
    if is_fatal or not status:
        failures = [failure for failure in failures if failure.severity is not Severity.HANDLED]
    sys.stderr.write(explain(failures))
    if was_stopped:
        sys.stderr.write("\nspawnsafe: stopped the program, which might have waited for ever\n")
    return 1 if is_fatal or status is None else status


def _read(log: BinaryIO) -> list[Failure]:
    lines = log.readlines()
    if lines and not lines[-1].endswith(b"\n"):
        log.seek(-len(lines.pop()), os.SEEK_CUR)
    return [records.parse(line) for line in lines]
