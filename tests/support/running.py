"""Running a program with real workers, under a chosen default start method."""

import contextlib
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pytest

HAS_FORK = "fork" in multiprocessing.get_all_start_methods()
# Only a program that hangs without a word gets this far.
TIME_LIMIT = 120

# Changes the platform's default and nothing else, so that the program can still call set_start_method().
# Collecting garbage less often takes a third off the time that torch needs to start and exit.
_SET_DEFAULT = """\
import atexit, gc
from multiprocessing import context
context._default_context._default_context = context._concrete_contexts[{method!r}]
gc.set_threshold(1_000_000)
atexit.register(gc.freeze)
"""
_REMOVE_FORK = 'del context._concrete_contexts["fork"], context._concrete_contexts["forkserver"]\n'

# Unbuffered, so that output keeps its order across processes and is there when a run is ended.
_ENVIRONMENT = {"PYTHONUNBUFFERED": "1", "OMP_NUM_THREADS": "1"}

_FINISHED_TRACEBACK = re.compile(rb"Traceback \(most recent call last\):.*?\n[\w.]+(:[^\n]*)?\n", re.DOTALL)


class Outcome(NamedTuple):
    status: int | None
    """None if the run was ended, at its first traceback or at the time limit."""
    stdout: str
    stderr: str

    @property
    def raised(self):
        """In any process: a parent often exits with 0 after its worker has died."""
        return "Traceback (most recent call last):" in self.stderr

    @property
    def succeeded(self):
        return self.status == 0 and not self.raised

    @property
    def hung(self):
        return self.status is None and not self.raised


def run(program, method, *, arguments=("main.py",), has_fork=True, time_limit=TIME_LIMIT):
    """Run `python *arguments` in a copy of the folder `program`. With `has_fork` false, it is as on Windows."""
    if not HAS_FORK:
        pytest.skip("a program is judged by what it does under fork, which Windows lacks")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy = shutil.copytree(program, Path(scratch, "program"))
        site = Path(scratch, "site")
        site.mkdir()
        (site / "sitecustomize.py").write_text(_SET_DEFAULT.format(method=method) + ("" if has_fork else _REMOVE_FORK))
        with subprocess.Popen(
            [sys.executable, *arguments],
            cwd=copy,
            env={**os.environ, **_ENVIRONMENT, "PYTHONPATH": str(site), "TMPDIR": scratch},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            try:
                status = _wait(process, time_limit)
            finally:
                stdout, stderr = _end_group(process)
    return Outcome(status, stdout.decode(errors="replace"), stderr.decode(errors="replace"))


def assert_works(program, **options):
    """The program prints the same under fork and spawn, without an error. Returns what it prints."""
    fork, spawn = run(program, "fork", **options), run(program, "spawn", **options)
    assert fork.succeeded, f"fails under fork:\n{fork.stderr}"
    assert spawn.succeeded, f"fails under spawn:\n{spawn.stderr}"
    assert spawn.stdout == fork.stdout, f"fork printed {fork.stdout!r} and spawn printed {spawn.stdout!r}"
    return fork.stdout


def _wait(process, time_limit):
    """The exit status, or None as soon as the run has plainly failed: a Pool replaces dying workers for ever."""
    deadline = time.monotonic() + time_limit
    while time.monotonic() < deadline:
        try:
            process.communicate(timeout=0.05)
        except subprocess.TimeoutExpired as so_far:
            if _FINISHED_TRACEBACK.search(so_far.stderr or b""):
                break
        else:
            return process.returncode
    return None


def _end_group(process):
    """End the program and its workers, and return all that they wrote."""
    # The resource tracker outlives SIGTERM, and so can remove the semaphores that the others leave behind.
    _signal_group(process, signal.SIGTERM)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=2)
    _signal_group(process, signal.SIGKILL)
    return process.communicate()


def _signal_group(process, number):
    # macOS answers with PermissionError when only zombies are left.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
