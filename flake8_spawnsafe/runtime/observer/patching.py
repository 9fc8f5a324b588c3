"""Watches the standard library's functions without altering what they do."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

Observer = Callable[..., object]

_SHOWS_OWN_ERRORS = bool(os.environ.get("SPAWNSAFE_RAISE"))


def watch(module: object, path: str, **observers: Observer) -> None:
    """Observers, named `before`, `after` or `failed`, get the positional arguments, after the result or the error."""
    *owners, name = path.split(".")
    owner = functools.reduce(getattr, owners, module)
    setattr(owner, name, _observed(getattr(owner, name), **observers))


def _observed(
    function: Any, before: Observer | None = None, after: Observer | None = None, failed: Observer | None = None
) -> Any:
    @functools.wraps(function)
    def observed(*args: Any, **kwargs: Any) -> Any:
        quietly(before, *args)
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            # Keep this frame out of the program's tracebacks.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            quietly(failed, error, *args)
            raise
        quietly(after, result, *args)
        return result

    return observed


def quietly(observer: Observer | None, *args: object) -> Any:
    """Observers meet arbitrary objects. If one trips, the program must go on as if it were not watched."""
    if observer:
        try:
            return observer(*args)
        except Exception as error:
            if _SHOWS_OWN_ERRORS:
                sys.__excepthook__(type(error), error, error.__traceback__)
    return None
