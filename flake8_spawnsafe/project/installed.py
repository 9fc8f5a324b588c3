"""Finding the source of an installed package without importing it."""

from __future__ import annotations

import os

from astroid.modutils import file_info_from_modpath


def locate(package: str) -> tuple[str | None, tuple[str, ...]]:
    """The package's own file, if it has one, and the folders of its submodules. Neither, if it is not installed."""
    try:
        spec = file_info_from_modpath([package])
    except ImportError:
        return None, ()
    location = os.path.realpath(spec.location) if spec.location else ""
    if os.path.basename(location).startswith("__init__."):
        location = os.path.dirname(location)
    if location.endswith(".py"):
        return location, ()
    folders = tuple(map(os.path.realpath, spec.submodule_search_locations or filter(os.path.isdir, [location])))
    files = (os.path.join(folder, "__init__.py") for folder in folders)
    return next(filter(os.path.isfile, files), None), folders
