"""The parts of Python's builtins and standard library that the catalogue cannot express."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from ..arguments import Arguments
from ..machine import Machine
from ..values import Values

Intrinsic = Callable[[Machine, Arguments], Values]
"""An empty result stands for unknown."""


def find(name: str) -> Intrinsic | None:
    return _table().get(name)


@cache
def _table() -> dict[str, Intrinsic]:
    from . import (
        argument_parsers,
        catalogue_helpers,
        container_methods,
        definitions,
        environment,
        iterables,
        reflection,
        scalars,
    )

    modules = (
        argument_parsers,
        catalogue_helpers,
        container_methods,
        definitions,
        environment,
        iterables,
        reflection,
        scalars,
    )
    return {name: intrinsic for module in modules for name, intrinsic in module.INTRINSICS.items()}
