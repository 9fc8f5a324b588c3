"""The options that `check`, `fix` and `server` share."""

from __future__ import annotations

import argparse
import os

from ..checking.selection import selected_codes
from ..settings import Settings, parse_settings

_LISTS = {
    "select": ("CODES", "codes, prefixes or names to report (default: all but SPN9)"),
    "ignore": ("CODES", "codes, prefixes or names not to report"),
    "per-file-ignores": ("PATTERN:CODES", "the same, in the files that match a pattern"),
    "exclude": ("PATTERNS", "files and folders to leave out, written as in .gitignore"),
    "source-roots": ("FOLDERS", "more folders from which imports are looked up; may be globs"),
    "follow": ("PACKAGES", "installed packages whose source is read too"),
    "catalog": ("FILES", "catalogue files for your own loaders and handles"),
}


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds `paths`, `force_exclude`, and an option for each setting."""
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files and folders (default: .)")
    parser.add_argument("--force-exclude", action="store_true", help="apply `exclude` to named paths too")
    add_settings(parser)


def add_settings(parser: argparse.ArgumentParser) -> None:
    settings = parser.add_argument_group(
        "settings", "Each replaces its namesake under [tool.spawnsafe] in pyproject.toml. Commas separate lists."
    )
    for name, (metavar, description) in _LISTS.items():
        settings.add_argument(f"--{name}", action="extend", type=_split, metavar=metavar, help=description)
    settings.add_argument("--baseline", metavar="FILE", help="leave out the findings that FILE records")
    settings.add_argument("--no-baseline", dest="baseline", action="store_const", const="", help="use no baseline")
    settings.add_argument("--disable-noqa", action="store_true", default=None, help="take no notice of `# noqa`")
    settings.add_argument(
        "--proven-only", action=argparse.BooleanOptionalAction, help="report only values seen to reach a worker"
    )
    settings.add_argument(
        "--target-version", metavar="3.X", help="the oldest Python to support (default: requires-python, else 3.9)"
    )


def settings_from(args: argparse.Namespace) -> Settings:
    """Raises SettingsError."""
    settings = parse_settings({name: getattr(args, name) for name in Settings._fields}, os.getcwd(), "--")
    selected_codes(settings)  # A mistyped code is an error even where there is no file to check.
    return settings


def _split(value: str) -> list[str]:
    return value.split(",")
