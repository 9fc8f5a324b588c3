"""Marks for what Windows, or Windows Python under Wine, cannot do. None of them skips a test anywhere else."""

import ctypes
import shutil
import sys

import pytest

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
HAS_GIT = not IS_WINDOWS or shutil.which("git") is not None

needs_git = pytest.mark.skipif(not HAS_GIT, reason="Wine has no git")
needs_links = pytest.mark.skipif(IS_WINDOWS, reason="symbolic links need a privilege on Windows, and fail under Wine")
needs_modes = pytest.mark.skipif(IS_WINDOWS, reason="Windows has no file modes")
needs_jsonschema = pytest.mark.skipif(IS_WINE, reason="jsonschema needs rpds, which Wine cannot load")
