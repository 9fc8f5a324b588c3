"""Seeds of generated programs, as parameters of a test."""

import pytest

# The analysis misses the bug in these. `programs.choose(seed)` shows what each is made of.
MISSED = {29, 99, 162, 203, 204, 242, 267}
_IS_MISSED = pytest.mark.xfail(reason="the analysis misses this bug", raises=AssertionError, strict=False)


def seeds(*bounds):
    return [pytest.param(seed, marks=[_IS_MISSED] if seed in MISSED else []) for seed in range(*bounds)]
