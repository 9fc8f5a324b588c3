"""The parts of Python's builtins and standard library that the catalogue cannot express."""

from __future__ import annotations

from ...state.machine import Intrinsic
from . import (
    argument_parsers,
    container_methods,
    definitions,
    dispatch,
    iterables,
    patching,
    paths,
    records,
    reflection,
    scalars,
)

INTRINSICS: dict[str, Intrinsic] = {
    name: intrinsic
    for module in (
        argument_parsers,
        container_methods,
        definitions,
        dispatch,
        iterables,
        patching,
        paths,
        records,
        reflection,
        scalars,
    )
    for name, intrinsic in module.INTRINSICS.items()
}
