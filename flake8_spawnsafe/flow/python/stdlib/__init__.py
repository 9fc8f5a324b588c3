"""The parts of Python's builtins and standard library that the catalogue cannot express."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from ...state.machine import Machine
from ...state.values import Values
from ..arguments import Arguments

Intrinsic = Callable[[Machine, Arguments], Values]
"""An empty result stands for unknown."""


def find(name: str) -> Intrinsic | None:
    return _table().get(name)


@cache
def _table() -> dict[str, Intrinsic]:
    from ...libraries import helpers
    from ...spawn import environment
    from . import argument_parsers, container_methods, definitions, iterables, reflection, scalars

    modules = (
        argument_parsers,
        helpers,
        container_methods,
        definitions,
        environment,
        iterables,
        reflection,
        scalars,
    )
    return {name: intrinsic for module in modules for name, intrinsic in module.INTRINSICS.items()}
