"""The user's program as a child process. It stays in our process group, so the terminal treats it as it would Python.

Only Linux tells who sent a signal and lets us adopt orphans. Elsewhere just the program's first process is stopped.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

_POLL_SECONDS = 0.05
_SECONDS_TO_END = 2
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


class Program:
    def __init__(self, command: list[str], environment: Mapping[str, str]) -> None:
        self._strangers = set(_descendants(os.getpid(), set()))  # A shell's `> >(tee log)` may be our child.
        self._process = subprocess.Popen(command, env=environment, close_fds=False, preexec_fn=_take_charge())

    @property
    def status(self) -> int | None:
        """None while it runs, and negative if a signal ended it."""
        return self._process.poll()

    def pause(self) -> None:
        """Lets a moment pass, and passes on a signal that arrives in it."""
        if sys.platform != "linux":
            time.sleep(_POLL_SECONDS)
        elif received := signal.sigtimedwait(_AWAITED, _POLL_SECONDS):
            # The keyboard and the program itself signal the whole group, so the program has these already.
            is_keyboard = received.si_code > 0 and received.si_signo in (signal.SIGINT, signal.SIGQUIT)
            if received.si_signo == signal.SIGCHLD:
                self._reap_orphans()
            elif not is_keyboard and received.si_pid != self._process.pid:
                self._process.send_signal(received.si_signo)

    def interrupt_unless_it_ends(self) -> bool:
        """Tells whether it had to. An interrupt lets the program clean up, and a test runner print its summary."""
        if self._wait_until(lambda: self.status is not None):
            return False
        self._process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
        self._wait_until(lambda: self.status is not None)
        return True

    def end_all(self) -> None:
        # The resource tracker ignores SIGTERM, and so gets the time to remove what the others leave.
        if sys.platform == "linux":
            self._wait_until(lambda: not self._signal_all(signal.SIGTERM))
            self._wait_until(lambda: not self._signal_all(signal.SIGKILL))
        self._process.kill()
        self._process.wait()

    def _signal_all(self, number: int) -> list[int]:
        self._process.poll()
        self._reap_orphans()
        alive = _descendants(os.getpid(), self._strangers)
        for pid in alive:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, number)
        return alive

    def _reap_orphans(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if ended.si_pid == self._process.pid and self._process.returncode is None:
                    self._process.wait()
                else:
                    os.waitpid(ended.si_pid, 0)

    def _wait_until(self, is_done: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + _SECONDS_TO_END
        while not (done := is_done()) and time.monotonic() < deadline:
            self.pause()
        return done


def end_by_signal(number: int) -> None:
    """Ends this process as the program ended, because shells tell that from any exit status."""
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Ours would overwrite the program's core file.
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    signal.raise_signal(number)


def _descendants(root: int, strangers: set[int]) -> list[int]:
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parent = int((stat / "stat").read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.name))
    found = [root]
    for pid in found:
        found += [child for child in children.pop(pid, []) if child not in strangers]
    return found[1:]


if sys.platform == "linux":
    _AWAITED = {signal.Signals[f"SIG{name}"] for name in ("CHLD", "HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM")}

    def _take_charge() -> Callable[[], None] | None:
        """Makes signals wait for `pause` and orphans come to us. Returns what the child must run before Python."""
        prctl = ctypes.CDLL(None).prctl
        prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)

        def prepare_child() -> None:
            prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)  # The one signal that cannot be passed on.
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

        return prepare_child

else:

    def _take_charge() -> Callable[[], None] | None:
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the program by itself.
        return None
