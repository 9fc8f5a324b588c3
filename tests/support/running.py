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
import threading
import time
from pathlib import Path
from typing import NamedTuple

import psutil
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
_REMOVE_FORK = 'context._concrete_contexts = {"spawn": context._concrete_contexts["spawn"]}\n'

# Unbuffered, so that output keeps its order across processes and is there when a run is ended.
_ENVIRONMENT = {"PYTHONUNBUFFERED": "1", "OMP_NUM_THREADS": "1"}

_FINISHED_TRACEBACK = re.compile(rb"Traceback \(most recent call last\):.*?\n[\w.]+(:[^\n]*)?\r?\n", re.DOTALL)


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
    if method != "spawn" and not HAS_FORK:
        pytest.skip(f"Windows has no {method}")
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
            stdout, stderr = _Stream(process.stdout), _Stream(process.stderr)
            try:
                status = _wait(process, stderr, time_limit)
            finally:
                _end_all(process, copy, stderr)
            return Outcome(status, stdout.text(), stderr.text())


def assert_works(program, **options):
    """The program prints the same under fork and spawn, without an error. Returns what it prints.

    On Windows there is only spawn to try.
    """
    if not HAS_FORK:
        spawn = run(program, "spawn", **options)
        assert spawn.succeeded, f"fails under spawn:\n{spawn.stderr}"
        return spawn.stdout
    fork, spawn = run(program, "fork", **options), run(program, "spawn", **options)
    assert fork.succeeded, f"fails under fork:\n{fork.stderr}"
    assert spawn.succeeded, f"fails under spawn:\n{spawn.stderr}"
    assert spawn.stdout == fork.stdout, f"fork printed {fork.stdout!r} and spawn printed {spawn.stdout!r}"
    return fork.stdout


def working_in(folder):
    """The processes that work in the folder, whatever their parent."""
    return [process for process in psutil.process_iter(["cwd"]) if Path(process.info["cwd"] or "") == folder]


def kill_all_in(folder):
    while survivors := working_in(folder):
        for process in survivors:
            with contextlib.suppress(psutil.Error):
                process.kill()


class _Stream(threading.Thread):
    """Collects what is written to a pipe, so that it can be looked at before the end."""

    def __init__(self, pipe):
        super().__init__(daemon=True)
        self.content = b""
        self._pipe = pipe
        self.start()

    def run(self):
        while chunk := self._pipe.read1():
            self.content += chunk

    def text(self):
        self.join()
        return self.content.decode(errors="replace").replace(os.linesep, "\n")


def _wait(process, stderr, time_limit):
    """The exit status, or None as soon as the run has plainly failed: a Pool replaces dying workers for ever."""
    deadline = time.monotonic() + time_limit
    while time.monotonic() < deadline:
        stderr.join(0.05)
        if not stderr.is_alive():
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(0.05)
        elif _FINISHED_TRACEBACK.search(stderr.content):
            break
    return None


def _end_all(process, folder, stderr):
    if sys.platform == "win32":  # It has no process groups to signal.
        process.kill()
        if stderr.is_alive():
            kill_all_in(folder)
        return
    # The resource tracker outlives SIGTERM, and so can remove the semaphores that the others leave behind.
    for number in (signal.SIGTERM, signal.SIGKILL):
        # macOS answers with PermissionError when only zombies are left.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)
        stderr.join(2)
