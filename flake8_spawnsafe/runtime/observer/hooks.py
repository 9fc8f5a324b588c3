"""Changes the default start method in one of the user's processes, and sets a witness to watch it."""

from __future__ import annotations

import atexit
import functools
import sys
from collections.abc import Callable
from typing import Any

from . import handover, patching, waiting
from .patching import Observer
from .state import environment
from .witness import Witness


def install(
    context: Any, after_import: Callable[[str, Observer], None], start_method: str, compares: bool, folder: str
) -> None:
    _set_default(context, start_method)
    witness = Witness(folder, compares)

    def watch(module_name: str, path: str, **observers: Observer) -> None:
        watched.setdefault(module_name, []).append((path, observers))

    def patch(module_name: str, module: object) -> None:
        for path, observers in watched[module_name]:
            patching.watch(module, path, **observers)

    def remember_job(_: None, result: Any, *args: object) -> None:
        handover.remember(("job", result._job))

    watched: dict[str, list[tuple[str, dict[str, Observer]]]] = {}
    watch("multiprocessing.reduction", "ForkingPickler.dump", failed=witness.pickling_failed)
    watch("multiprocessing.spawn", "get_preparation_data", after=witness.brief_worker)
    watch("multiprocessing.spawn", "prepare", before=witness.read_briefing, after=witness.main_imported)
    watch("multiprocessing.spawn", "_main", failed=witness.start_failed)
    watch("multiprocessing.spawn", "import_main_path", failed=witness.start_failed)  # The fork server's preload.
    watch("multiprocessing.queues", "Queue.put", before=lambda _, item, *args: handover.remember(id(item)))
    watch("multiprocessing.queues", "JoinableQueue.put", before=lambda _, item, *args: handover.remember(id(item)))
    watch("multiprocessing.pool", "ApplyResult.__init__", after=remember_job)
    watch("multiprocessing.pool", "IMapIterator.__init__", after=remember_job)
    watch("concurrent.futures.process", "_WorkItem.__init__", before=lambda *args: handover.remember(id(args[-1])))
    # Whatever reports a worker's error, be it a pool, a data loader or a test runner, formats its traceback.
    watch("traceback", "TracebackException.__init__", before=lambda _, kind, error, *args: witness.formatted(error))
    watch("threading", "excepthook", before=lambda hooked: witness.examine(hooked.exc_value, is_fatal=True))
    for module_name in watched:
        after_import(module_name, functools.partial(patch, module_name))
    atexit.register(patching.quietly, lambda: witness.examine(getattr(sys, "last_value", None), is_fatal=False))
    waiting.answer_when_asked(folder)
    if compares:
        environment.install()


def _set_default(context: Any, method: str) -> None:
    """The platform's default only, so that the program's own `set_start_method` still works."""
    default = context._default_context
    methods = sorted(default.get_all_start_methods(), key=method.__ne__)
    default._default_context = context._concrete_contexts[method]
    default.get_all_start_methods = methods.copy
