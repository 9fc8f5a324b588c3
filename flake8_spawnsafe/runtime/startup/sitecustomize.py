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
_PACKAGE = "_spawnsafe_observer"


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


def _observer(module_name: str) -> Any:
    if _PACKAGE not in sys.modules:
        package = sys.modules[_PACKAGE] = type(sys)(_PACKAGE)
        package.__path__ = [os.path.join(os.path.dirname(_FOLDER), "observer")]
    return __import__(f"{_PACKAGE}.{module_name}", fromlist=["install"])


def _watch_imports(start_method: str, mode: str, folder: str) -> None:
    def install(context: Any) -> None:
        _observer("hooks").install(context, watcher.after_import, start_method, mode == "compare", folder)

    watcher = _ImportWatcher()
    sys.meta_path.insert(0, watcher)
    # This one may be what imports multiprocessing, so it must be watched before the hooks can ask for it.
    watcher.after_import("concurrent.futures.process", lambda _: None)
    watcher.after_import("multiprocessing.context", install)
    if mode == "compare":  # Logging is often set up before anything imports multiprocessing.
        watcher.after_import("logging", lambda logging: _observer("state.log_setup").install(logging))


sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
if os.environ.get("SPAWNSAFE_RUN") and sys.version_info >= (3, 9):
    _watch_imports(*os.environ["SPAWNSAFE_RUN"].split(":", 2))

# Make way for the user's own. If there is none, `site` expects the ImportError.
del sys.modules[__name__]
__import__(__name__)
