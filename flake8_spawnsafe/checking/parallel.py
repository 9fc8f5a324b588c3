"""Checking many files on all cores."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator, Sequence

from ..analysis import Run
from ..findings import Analysis, Finding
from ..settings import Settings
from .baseline import Baselines
from .checker import analyse_file

# With fewer files than this for each, processes take longer to start than they save.
_FILES_PER_JOB = 50
# Neighbouring files import the same modules, which each process parses once.
_FILES_PER_TASK = 8
_MOST_JOBS = 61  # What a process pool can have on Windows.

_worker_run = Run()


def check_files(paths: Sequence[str], settings: Settings, jobs: int | None = None) -> Iterator[list[Finding]]:
    """The wanted findings of each file, in order, less those in its baseline."""
    run, baselines = Run(settings), Baselines()
    for path, analysis in zip(paths, analyse_files(paths, settings, jobs), strict=True):
        yield baselines.new(analysis.findings, run.settings_for(path).baseline)


def analyse_files(paths: Sequence[str], settings: Settings, jobs: int | None = None) -> Iterator[Analysis]:
    """One result for each file, in order. By default the number of processes suits the number of files."""
    jobs = min(jobs or min(_cores(), len(paths) // _FILES_PER_JOB), len(paths), _MOST_JOBS)
    if jobs <= 1:
        run = Run(settings)
        yield from (analyse_file(run, path) for path in paths)
        return

    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(jobs, initializer=_start_worker, initargs=(settings,)) as pool:
        yield from pool.map(_analyse, paths, chunksize=_FILES_PER_TASK)


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start_worker(settings: Settings) -> None:
    global _worker_run
    _worker_run = Run(settings)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, without a traceback of its own.


def _analyse(path: str) -> Analysis:
    return analyse_file(_worker_run, path)
