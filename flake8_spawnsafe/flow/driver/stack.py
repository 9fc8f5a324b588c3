"""Room on Python's own stack, for an interpreter that recurses as deeply as the code that it runs."""

from __future__ import annotations

import sys
from collections.abc import Callable

from ... import limits


def run_deeply(run: Callable[[], None]) -> None:
    recursion_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(recursion_limit + limits.STACK_FRAMES)
    try:
        run()
    finally:
        sys.setrecursionlimit(recursion_limit)


# CPython keeps frames in chunks of 16 kB, and maps and unmaps one each time that a call crosses into it, which took
# a sixth of our time. A frame just over a megabyte gets a chunk of two, and all that it calls fits in the rest.
run_deeply.__code__ = run_deeply.__code__.replace(co_stacksize=1 << 17)
