"""Runs as each Python process of the user's program starts, because this folder is first on PYTHONPATH.

It loads nothing until the process imports multiprocessing, and then only from its own location: the program may start
other interpreters, in which this package is not installed.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_FOLDER = os.path.dirname(__file__)
_PACKAGE = "_spawnsafe_runtime"


class _ImportWatcher:
    """A finder that leaves the finding to the others, and calls back once the module has run."""

    def __init__(self) -> None:
        self._callbacks: dict[str, Callable[[Any], None]] = {}

    def after_import(self, name: str, callback: Callable[[Any], None]) -> None:
        if name in sys.modules and not getattr(sys.modules[name].__spec__, "_initializing", False):
            callback(sys.modules[name])
        else:
            self._callbacks[name] = callback

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name not in self._callbacks:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path[sys.meta_path.index(self) + 1 :])
        spec: Any = next(filter(None, specs))

        def exec_module(module: Any) -> None:
            del spec.loader.exec_module
            spec.loader.exec_module(module)
            self._callbacks[name](module)

        spec.loader.exec_module = exec_module
        return spec


def _install(context: Any) -> None:
    package = sys.modules[_PACKAGE] = type(sys)(_PACKAGE)
    package.__path__ = [os.path.dirname(_FOLDER)]
    __import__(f"{_PACKAGE}.hooks").hooks.install(context, _watcher.after_import, *_settings.split(":", 1))


sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
_settings = os.environ.get("SPAWNSAFE_RUN", "")
if _settings and sys.version_info >= (3, 11):
    _watcher = _ImportWatcher()
    sys.meta_path.insert(0, _watcher)
    # This one may be what imports multiprocessing, so it must be watched before the hooks can ask for it.
    _watcher.after_import("concurrent.futures.process", lambda _: None)
    _watcher.after_import("multiprocessing.context", _install)

# Make way for the user's own. If there is none, `site` expects the ImportError.
del sys.modules[__name__]
__import__(__name__)
