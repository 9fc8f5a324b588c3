"""Settings that libraries keep where no variable shows them, and the names whose results depend on them."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class Setting(NamedTuple):
    title: str
    module: str
    is_default: Callable[[Any], bool]
    """Given the module."""
    setters: tuple[str, ...]
    """Names that a statement which changes it would mention."""
    readers: str
    """A pattern for the module's members that use it."""


SETTINGS = (
    Setting(
        "the decimal context",
        "decimal",
        lambda decimal: (decimal.getcontext().prec, decimal.getcontext().rounding) == (28, decimal.ROUND_HALF_EVEN),
        ("prec", "rounding", "setcontext"),
        "Decimal",
    ),
    Setting(
        "the locale",
        "locale",
        lambda locale: locale.setlocale(locale.LC_NUMERIC) == "C",
        ("setlocale",),
        "ato[fi]|currency|format_string|localeconv|str|strcoll|strxfrm",
    ),
    Setting(
        "NumPy's random seed",
        "numpy.random",
        lambda random: random.mtrand._rand._bit_generator._seed_seq is not None,
        ("seed", "seed_everything", "set_seed"),
        "(?!seed|default_rng|[gs]et_)[a-z_]+",
    ),
    Setting(
        "torch's default dtype",
        "torch",
        lambda torch: torch.get_default_dtype() is torch.float32,
        ("set_default_dtype", "set_default_tensor_type"),
        "empty|eye|linspace|ones|randn?|zeros",
    ),
)


def changed() -> list[str]:
    """The titles of those that are not at their defaults in this process."""
    return [setting.title for setting in SETTINGS if setting.module in sys.modules and not _is_default(setting)]


def lost(in_parent: list[str], name: str, value: object) -> Iterator[Setting]:
    """Those that only the parent has changed, and that a member with this name and value depends on."""
    for setting in SETTINGS:
        if setting.title in in_parent and setting.module in sys.modules and re.fullmatch(setting.readers, name):
            if vars(sys.modules[setting.module]).get(name) is value and _is_default(setting):
                yield setting


def _is_default(setting: Setting) -> bool:
    try:
        return setting.is_default(sys.modules[setting.module])
    except AttributeError:  # It is still being imported, or is of a version that we do not know.
        return True
