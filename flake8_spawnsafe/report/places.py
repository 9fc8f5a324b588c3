"""How a location is written."""

from __future__ import annotations

import os
from pathlib import Path

from ..checking.documents import cell_of
from ..findings import Location


def shown_path(path: str, folder: str | None = None) -> str:
    """Relative to `folder`, by default the working directory, if it lies inside. With forward slashes."""
    file, base = Path(path), folder or os.path.realpath(os.getcwd())
    return (file.relative_to(base) if file.is_relative_to(base) else file).as_posix()


def address(location: Location, folder: str | None = None) -> str:
    """`train.py:12:5`, or as ruff has it for a notebook, `train.ipynb:cell 3:2:5`."""
    return f"{line_address(location, folder)}:{location.column}"


def line_address(location: Location, folder: str | None = None) -> str:
    cell = f":cell {number}" if (number := cell_of(location)) else ""
    return f"{shown_path(location.path, folder)}{cell}:{location.line}"
