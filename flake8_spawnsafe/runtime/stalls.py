"""Tells whether a failure has left a process waiting for ever, or replacing its workers for ever."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import psutil

from .observer import waiting
from .observer.records import Answer, Failure, Severity
from .program import is_alive

_ROUND_SECONDS = 0.5
_ROUNDS_OF_WAITING = 3
_IDLE_CPU_SECONDS = 0.05
_FAILED_REPLACEMENTS = 3
# A program's own loop that restarts workers looks like one that has many jobs, so it gets longer.
_ROUNDS_WITH_FAILURES = 20


class Stall(NamedTuple):
    pid: int
    test: str
    reason: str


@dataclass
class _Suspect:
    """A process whose worker, or whose message, has failed."""

    test: str
    failed_replacements: int = 0
    rounds_with_failures: set[int] = field(default_factory=set)
    rounds_of_waiting: int = 0
    cpu_seconds: float = 0


class Watch:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._suspects: dict[int, _Suspect] = {}
        self._answers: dict[int, Answer] = {}
        self._round = 0
        self._round_began = time.monotonic()

    def note_failure(self, failure: Failure) -> None:
        origin = failure.origin
        if failure.severity < Severity.SILENT:
            return
        suspect = self._suspects.get(origin.parent)
        if not suspect or suspect.test != origin.test:
            suspect = self._suspects[origin.parent] = _Suspect(origin.test)
        if failure.severity is Severity.FATAL:
            suspect.failed_replacements += origin.is_replacement
            suspect.rounds_with_failures.add(self._round)

    def note_answer(self, answer: Answer) -> None:
        self._answers[answer.pid] = answer

    def stalls(self) -> Iterator[Stall]:
        """Call it often: twice a second it judges the suspects' answers, and asks them again."""
        if time.monotonic() < self._round_began + _ROUND_SECONDS:
            return
        self._round, self._round_began = self._round + 1, time.monotonic()
        answers, self._answers = self._answers, {}
        for pid, suspect in list(self._suspects.items()):
            try:
                stall = self._judge(pid, suspect, answers)
            except psutil.Error:  # One of its workers, or it itself, has just ended.
                stall, suspect.rounds_of_waiting = None, 0
            if stall or not _is_alive(pid):
                del self._suspects[pid]
            if stall:
                yield stall

    def release(self, stall: Stall) -> bool:
        """Makes the waiting test fail, so that the suite goes on. Windows has no way to end a wait from outside."""
        if sys.platform == "win32" or not stall.test:
            return False
        (self._folder / f"{waiting.RELEASE}{stall.pid}").touch()
        self._ask([stall.pid])
        return True

    def _judge(self, pid: int, suspect: _Suspect, answers: dict[int, Answer]) -> Stall | None:
        answer = answers.get(pid, Answer(pid, "", []))
        pool_respawns = suspect.failed_replacements >= _FAILED_REPLACEMENTS
        # A pool that an earlier test left behind is not this test's fault.
        pool_counts = not suspect.test or answer.waits_in == "multiprocessing.pool"
        if pool_counts if pool_respawns else len(suspect.rounds_with_failures) >= _ROUNDS_WITH_FAILURES:
            return Stall(pid, suspect.test, "kept starting workers that fail")

        process = psutil.Process(pid)
        family = [process, *process.children(recursive=True)]
        before, suspect.cpu_seconds = suspect.cpu_seconds, sum(sum(member.cpu_times()[:2]) for member in family)
        is_idle = abs(suspect.cpu_seconds - before) < _IDLE_CPU_SECONDS
        suspect.rounds_of_waiting = suspect.rounds_of_waiting + 1 if is_idle and _all_wait(pid, answers) else 0
        if suspect.rounds_of_waiting >= _ROUNDS_OF_WAITING:
            return Stall(pid, suspect.test, "was waiting for ever")
        if is_idle or pool_respawns:
            self._ask([member.pid for member in family])
        return None

    def _ask(self, pids: list[int]) -> None:
        if sys.platform == "win32":
            (self._folder / waiting.QUESTION).touch()
        else:
            for pid in pids:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGURG)


def _all_wait(pid: int, answers: dict[int, Answer]) -> bool:
    answer = answers.get(pid)
    if not answer or not answer.waits_in:
        return False
    return all(_all_wait(worker, answers) for worker in answer.workers if _is_alive(worker))


def _is_alive(pid: int) -> bool:
    try:
        return is_alive(psutil.Process(pid))
    except psutil.NoSuchProcess:
        return False
