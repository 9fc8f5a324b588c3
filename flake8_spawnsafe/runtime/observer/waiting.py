"""Tells the supervisor whether this process waits with no time limit. It asks only after a failure."""

from __future__ import annotations

import _thread
import contextlib
import os
import signal
import sys
from time import sleep
from types import FrameType

from . import patching, places, records

QUESTION = "question"
"""On Windows, a file that the supervisor makes in order to ask. Elsewhere it sends SIGURG, which nothing minds."""
RELEASE = "release-"
"""With a process's id, a file that tells it to fail its current test."""

_POLL_SECONDS = 0.2
_WAITS = frozenset(
    {
        "multiprocessing.connection._exhaustive_wait",
        "multiprocessing.connection._recv",
        "multiprocessing.connection._recv_bytes",
        "multiprocessing.connection._send",
        "multiprocessing.connection._send_bytes",
        "multiprocessing.connection.wait",
        "multiprocessing.forkserver.read_signed",
        "multiprocessing.popen_fork.poll",
        "multiprocessing.popen_spawn_posix._launch",
        "multiprocessing.popen_spawn_win32.wait",
        "multiprocessing.queues.put",
        "multiprocessing.reduction.dump",
        "multiprocessing.synchronize.__enter__",
        "multiprocessing.synchronize.wait",
        "threading._wait_for_tstate_lock",
        "threading.join",
        "threading.wait",
    }
)


class WouldWaitForEver(BaseException):
    """Not an `Exception`, so that it gets past the program's own handlers to pytest, which takes it for a failure."""


def answer_when_asked(folder: str) -> None:
    def on_signal(_: int, frame: FrameType | None) -> None:
        release = os.path.join(folder, f"{RELEASE}{os.getpid()}")
        if os.path.exists(release):
            os.remove(release)
            patching.quietly(_terminate_awaited_pool, frame)
            raise WouldWaitForEver("spawnsafe ended this wait: see its explanation after the summary")
        patching.quietly(_answer, folder, frame)

    def poll() -> None:
        while True:
            sleep(_POLL_SECONDS)
            if os.path.exists(os.path.join(folder, QUESTION)):
                patching.quietly(_answer, folder, sys._current_frames().get(_main_thread()))

    if sys.platform == "win32":
        _thread.start_new_thread(poll, ())
    elif signal.getsignal(signal.SIGURG) == signal.SIG_DFL:
        with contextlib.suppress(ValueError):  # It is not the main thread that imports multiprocessing.
            signal.signal(signal.SIGURG, on_signal)


def _main_thread() -> int:
    return int(sys.modules["threading"].main_thread().ident)


def _answer(folder: str, main_frame: FrameType | None) -> None:
    stacks = {thread: places.stack_from(frame) for thread, frame in sys._current_frames().items()}
    del stacks[_main_thread()]
    main = places.stack_from(main_frame)
    joined = [frame.f_locals["self"].ident for frame, _ in main if places.name_of(frame) == "threading.join"]
    working = (stack for thread, stack in stacks.items() if _does_the_programs_work(stack, thread in joined))
    is_busy = not all(map(_waits_in, working))
    waits_in = "" if is_busy else _waits_in(main)
    workers = [worker.pid for worker in sys.modules["multiprocessing.process"]._children.copy()]
    records.write(folder, records.Answer(os.getpid(), waits_in, workers))


def _does_the_programs_work(stack: places.Stack, is_joined: bool) -> bool:
    """The other threads only keep house for a library, as those of a pool do even when they are joined."""
    names = [places.name_of(frame) for frame, _ in stack]
    # An idle thread of a `ThreadPool` has its loop innermost.
    has_a_task = "concurrent.futures.thread.run" in names or "multiprocessing.pool.worker" in names[1:]
    is_a_pools = any(name.startswith(("concurrent.futures.", "multiprocessing.")) for name in names)
    return bool(places.users_frames(stack)) or has_a_task or (is_joined and not is_a_pools)


def _waits_in(stack: places.Stack) -> str:
    """The module of the standard library that the program called, if that waits with no time limit."""
    frames = []
    for frame, _ in stack:
        if places.is_users(frame.f_code.co_filename) or places.is_installed(frame.f_code.co_filename):
            break
        if frame.f_globals.get("__name__") != "selectors":
            frames.append(frame)
    names = [places.name_of(frame) for frame in frames]
    if "multiprocessing.managers.serve_forever" in names:  # It wakes each second, but only ever answers others.
        return "multiprocessing.managers"
    if not names or names[0] not in _WAITS or any(map(_has_time_limit, frames)):
        return ""
    return names[-1].rpartition(".")[0]


def _has_time_limit(frame: FrameType) -> bool:
    variables = frame.f_locals
    if places.name_of(frame) == "multiprocessing.managers._callmethod":
        return any(type(value) in (int, float) for value in (*variables["args"], *variables["kwds"].values()))
    # Python 3.12 and older join a thread with -1 for no limit.
    return variables.get("timeout") not in (None, -1)


def _terminate_awaited_pool(innermost: FrameType) -> None:
    """It would go on replacing its workers while the other tests run."""
    for frame, _ in places.stack_from(innermost):
        if frame.f_globals.get("__name__") == "multiprocessing.pool":
            awaited = frame.f_locals["self"]
            (awaited if hasattr(awaited, "terminate") else awaited._pool).terminate()
            return
