"""Run the language server on the standard streams. An editor starts this: see docs/editors.md."""

from __future__ import annotations

import argparse

from .options import add_settings, settings_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)  # Some editors always pass it.
    add_settings(parser)


def execute(args: argparse.Namespace) -> int:
    from ..server.handlers import serve  # `--help` need not wait for pygls.

    serve(settings_from(args))
    return 0
