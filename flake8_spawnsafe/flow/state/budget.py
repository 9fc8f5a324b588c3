"""The one allowance that bounds the work of the analysis."""

from __future__ import annotations

from collections.abc import Callable

from ... import limits


class Budget:
    """Steps for one run of an entry, the script, a worker or an imported statement. Each has the same number.

    Once they are spent, statements still run, but no call is followed and no loop is unrolled.
    """

    __slots__ = ("is_cleaning_up", "left", "own_steps", "reserve")

    def __init__(self) -> None:
        self.left = limits.STEPS
        self.reserve = 0
        """What a detour must leave for the rest of the entry."""
        self.own_steps = 0
        """How many went into the checked file."""
        self.is_cleaning_up = False

    @property
    def is_spent(self) -> bool:
        return self.left <= self.reserve

    def begin_detour(self, steps: int) -> None:
        """A call that is not known to start workers gets only so many, so that it cannot starve one that does."""
        self.reserve = self.reserve or max(self.left - steps, 0)

    def clean_up(self, run: Callable[[], object]) -> None:
        """`finally` and `__exit__` get a few steps even if none are left, or what they put back would seem to stay."""
        outer = self.reserve, self.is_cleaning_up
        if not self.is_cleaning_up:
            self.reserve, self.is_cleaning_up = min(self.reserve, self.left - limits.CLEAN_UP_STEPS), True
        try:
            run()
        finally:
            self.reserve, self.is_cleaning_up = outer

    @property
    def is_spent_on_the_checked_file(self) -> bool:
        """Then the file is at fault itself, and not what it calls."""
        return self.left <= 0 and self.own_steps > limits.STEPS // 2
