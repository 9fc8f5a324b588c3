"""The user's program as a child process. It stays in our process group, so the terminal treats it as it would Python.

Only Linux tells who sent a signal and lets us adopt orphans. Elsewhere we remember the processes that we have seen.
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

import psutil

_POLL_SECONDS = 0.05
_SECONDS_TO_END = 2
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


class Program:
    def __init__(self, command: list[str], environment: Mapping[str, str]) -> None:
        self._strangers = set(psutil.Process().children())  # A shell's `> >(tee log)` may be our child.
        self._family: set[psutil.Process] = set()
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

    def note_family(self) -> set[psutil.Process]:
        """Finds the program's processes, and remembers them for when their parents have ended."""
        self._process.poll()
        self._reap_orphans()
        self._family |= set(psutil.Process().children()) - self._strangers
        for member in self._family.copy():
            with contextlib.suppress(psutil.Error):
                self._family.update(member.children(recursive=True))
        self._family = {member for member in self._family if is_alive(member)}
        return self._family

    def interrupt(self) -> None:
        """Lets the program clean up. Windows can interrupt only a whole console, so there it gets no such chance."""
        if sys.platform != "win32":
            self.note_family()
            self._process.send_signal(signal.SIGINT)
            self._wait_until(lambda: self.status is not None)

    def end_all(self) -> None:
        # The resource tracker ignores SIGTERM, and so gets the time to remove what the others leave.
        self._wait_until(lambda: not self._end_each(psutil.Process.terminate))
        self._wait_until(lambda: not self._end_each(psutil.Process.kill))
        self._process.wait()

    def _end_each(self, end: Callable[[psutil.Process], None]) -> bool:
        """Tells whether there was any."""
        if sys.platform != "linux":
            self._freeze_family()
        family = self.note_family()
        for member in family:
            with contextlib.suppress(psutil.Error):
                end(member)
                member.resume()
        return bool(family)

    def _freeze_family(self) -> None:
        """Else a pool might start one more worker between our look and its end, and leave an orphan."""
        for member in self.note_family():
            with contextlib.suppress(psutil.Error):
                member.suspend()

    def _reap_orphans(self) -> None:
        if sys.platform != "linux":
            return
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


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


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
