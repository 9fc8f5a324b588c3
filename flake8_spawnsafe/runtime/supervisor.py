"""Runs the user's program, reads what its processes record, and decides how the command ends."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
import time
from pathlib import Path

from .explanation import explain
from .observer import places, records
from .observer.records import Answer, Failure, Severity, Withdrawal
from .program import Program, end_by_signal
from .stalls import Stall, Watch

_STARTUP = Path(__file__).with_name("startup")
# A program that goes on after a failure may never end, so the explanation does not wait for that.
_SECONDS_UNTIL_TOLD = 10


def run(command: list[str], start_method: str, compares: bool) -> int:
    """Runs the command, and returns the exit status. If a signal ends the program, it ends this process too."""
    with tempfile.TemporaryDirectory(prefix="spawnsafe-", ignore_cleanup_errors=True) as folder:
        environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(filter(None, [str(_STARTUP), os.environ.get("PYTHONPATH")])),
            "SPAWNSAFE_RUN": f"{start_method}:{'compare' if compares else ''}:{folder}",
        }
        status = _Supervisor(Program(command, environment), Path(folder)).supervise()
    if status < 0:
        end_by_signal(-status)
    return status


class _Supervisor:
    def __init__(self, program: Program, folder: Path) -> None:
        self._program = program
        self._folder = folder
        self._watch = Watch(folder)
        self._failures: list[Failure] = []
        self._told: list[Failure] = []
        self._tell_at: float | None = None

    def supervise(self) -> int:
        stall = self._wait()
        if stall:
            self._program.interrupt()
        self._read()
        status = 1 if any(failure.severity >= Severity.SILENT for failure in self._failures) else self._program.status
        if stall or (status and self._failures):
            self._program.end_all()
            self._read()
        # An error that was caught may be why the program failed, unless there is a graver one.
        gravest = max((failure.severity for failure in self._failures), default=Severity.HANDLED)
        self._tell(Severity.HANDLED if status and gravest < Severity.SILENT else Severity.VISIBLE)
        if stall:
            sys.stderr.write(f"\nspawnsafe: stopped the program, which {stall.reason}\n")
        return 1 if stall or status is None else status

    def _wait(self) -> Stall | None:
        """Until the program ends, or is seen never to."""
        while self._program.status is None:
            self._program.pause()
            self._read()
            for stall in self._watch.stalls():
                if not self._watch.release(stall):
                    return stall
            if self._tell_at and time.monotonic() > self._tell_at:
                self._tell(Severity.FATAL)
        return None

    def _read(self) -> None:
        for path in sorted(self._folder.glob(f"*{records.SUFFIX}")):
            with contextlib.suppress(PermissionError):  # Windows: the writer has yet to let go of it.
                content = path.read_bytes()
                path.unlink()
                self._take(records.parse(content))

    def _take(self, record: Failure | Withdrawal | Answer) -> None:
        match record:
            case Answer():
                self._watch.note_answer(record)
            case Withdrawal(key):
                self._failures = [failure for failure in self._failures if failure.key != key]
            case Failure(origin=origin, severity=severity):
                if origin.test == places.current_test():  # It is a test that runs us, and not one that we run.
                    origin = origin._replace(test="")
                    record = record._replace(origin=origin)
                self._failures.append(record)
                self._watch.note_failure(record)
                if severity is Severity.FATAL and not origin.test and not self._tell_at:
                    self._program.note_family()
                    self._tell_at = time.monotonic() + _SECONDS_UNTIL_TOLD

    def _tell(self, least: Severity) -> None:
        failures = [failure for failure in self._failures if failure.severity >= least]
        sys.stderr.write(explain(failures, already_told=self._told))
        self._told, self._tell_at = failures, None
