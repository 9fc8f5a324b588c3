"""Registries that libraries keep, and the errors that they raise for what was never put in."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from typing import Any, NamedTuple


class Registry(NamedTuple):
    title: str
    module: str
    size: Callable[[Any], int]
    """Given the module."""
    setters: tuple[str, ...]
    errors: tuple[str, ...]


REGISTRIES = (
    Registry(
        "Django's registry of apps",
        "django.apps",
        lambda module: int(module.apps.ready),
        ("setup",),
        ("AppRegistryNotReady",),
    ),
    Registry(
        "Gymnasium's registry of environments",
        "gymnasium",
        lambda module: len(module.registry),
        ("register",),
        ("NameNotFound", "NamespaceNotFound", "VersionNotFound"),
    ),
    Registry(
        "OmegaConf's registry of resolvers",
        "omegaconf.basecontainer",
        lambda module: len(module.BaseContainer._resolvers),
        ("register_new_resolver", "register_resolver"),
        ("UnsupportedInterpolationType",),
    ),
)


def sizes() -> dict[str, int]:
    """By title, of those that this process has imported."""
    found = {}
    for registry in REGISTRIES:
        with contextlib.suppress(KeyError, AttributeError):  # Also a version that we do not know.
            found[registry.title] = registry.size(sys.modules[registry.module])
    return found


def behind(error: BaseException, in_parent: dict[str, int]) -> list[Registry]:
    """Those that raise this error, and that hold more in the parent."""
    here = sizes()
    return [
        registry
        for registry in REGISTRIES
        if type(error).__name__ in registry.errors and in_parent.get(registry.title, 0) > here.get(registry.title, 0)
    ]
