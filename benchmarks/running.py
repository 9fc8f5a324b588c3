"""What `spawnsafe run` and `--compare` add to the CPU time of a program under spawn."""

from __future__ import annotations

import resource
import subprocess
import sys
from collections.abc import Iterator

from .measuring import Figure, project

# `SCALE` differs and is named by the workers' code, which is therefore watched to its end: the worst case.
_PROGRAM = """\
import hashlib, multiprocessing, sys
SCALE = 1
TABLE = {{number: str(number) for number in range(1000)}}
def step(total, number):
    return total + number % 7
def work(size):
    {work}
    return SCALE if size < 0 else 0
if __name__ == "__main__":
    SCALE = 2
    with multiprocessing.get_context("spawn").Pool(2, maxtasksperchild={tasks_each}) as pool:
        pool.map(work, [{size}] * {tasks}, 1)
"""
_PROGRAMS = {
    "native code": _PROGRAM.format(
        work="hashlib.pbkdf2_hmac('sha256', b'', b'', size)", size=1_000_000, tasks=8, tasks_each=None
    ),
    "pure Python": _PROGRAM.format(
        work="for number in range(size): step(0, number)", size=3_000_000, tasks=8, tasks_each=None
    ),
    "40 short-lived workers": _PROGRAM.format(work="pass", size=0, tasks=40, tasks_each=1),
}
_MOST = 15


def measure(python: str, rounds: int) -> Iterator[Figure]:
    run = [sys.executable, "-m", "flake8_spawnsafe", "run", "--python", python]
    for name, source in _PROGRAMS.items():
        with project({"main.py": source}) as root:
            # In turns, so that a busy moment on the machine falls on all alike.
            turns = [[_seconds(start, root) for start in ([python], run, [*run, "--compare"])] for _ in range(rounds)]
        alone, watched, compared = map(min, zip(*turns, strict=True))
        text = f"alone {alone:.1f} s, run {watched / alone:.2f} times that, --compare {compared / alone:.2f} times"
        yield Figure(name, f"{text} (at most {_MOST})", compared / alone <= _MOST)


def _seconds(start: list[str], root: str) -> float:
    """Of CPU time, in all of its processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*start, "main.py"], cwd=root, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
