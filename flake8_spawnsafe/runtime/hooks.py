"""Changes the default start method in one of the user's processes, and logs its failures without altering them."""

from __future__ import annotations

import atexit
import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any

from . import diagnosis, handover, lost_state, offenders, places, records
from .records import Failure, Problem, Severity

_Observer = Callable[..., object]


def install(context: Any, after_import: Callable[[str, _Observer], None], method: str, log: str) -> None:
    _set_default(context, method)
    witness = _Witness(log)

    def watch(module_name: str, path: str, **observers: _Observer) -> None:
        watched.setdefault(module_name, []).append((path, observers))

    def patch(module_name: str, module: object) -> None:
        for path, observers in watched[module_name]:
            *owners, name = path.split(".")
            owner = functools.reduce(getattr, owners, module)
            setattr(owner, name, _observed(getattr(owner, name), **observers))

    def remember_job(_: None, result: Any, *args: object) -> None:
        handover.remember(("job", result._job))

    watched: dict[str, list[tuple[str, dict[str, _Observer]]]] = {}
    watch("multiprocessing.reduction", "ForkingPickler.dump", failed=witness.pickling_failed)
    watch("multiprocessing.spawn", "get_preparation_data", after=witness.brief_worker)
    watch("multiprocessing.spawn", "prepare", before=witness.read_briefing)
    watch("multiprocessing.spawn", "_main", failed=witness.start_failed)
    watch("multiprocessing.spawn", "import_main_path", failed=witness.start_failed)  # The fork server's preload.
    watch("multiprocessing.process", "BaseProcess._bootstrap", before=witness.worker_started)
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
    atexit.register(_quietly, lambda: witness.examine(getattr(sys, "last_value", None), is_fatal=False))


def _set_default(context: Any, method: str) -> None:
    """The platform's default only, so that the program's own `set_start_method` still works."""
    default = context._default_context
    methods = sorted(default.get_all_start_methods(), key=method.__ne__)
    default._default_context = context._concrete_contexts[method]
    default.get_all_start_methods = methods.copy


def _observed(
    function: Any, before: _Observer | None = None, after: _Observer | None = None, failed: _Observer | None = None
) -> Any:
    """Observers get the positional arguments, after the result or the error."""

    @functools.wraps(function)
    def observed(*args: Any, **kwargs: Any) -> Any:
        _quietly(before, *args)
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            # Keep this frame out of the program's tracebacks.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            _quietly(failed, error, *args)
            raise
        _quietly(after, result, *args)
        return result

    return observed


def _quietly(observer: _Observer | None, *args: object) -> None:
    """Observers meet arbitrary objects. If one trips, the program must go on as if it were not watched."""
    if observer:
        with contextlib.suppress(Exception):
            observer(*args)


class _Witness:
    def __init__(self, log: str) -> None:
        self._log = log
        self._pickling_failures: dict[str, Failure] = {}
        self._has_failed = False
        self._started_at: list[str] = []
        self._in_parent: lost_state.Snapshot = {}
        self._at_start: lost_state.Snapshot = {}

    def brief_worker(self, preparation: dict[str, Any], *_: object) -> None:
        preparation["spawnsafe"] = places.cite_stack("worker started", places.current_stack()), lost_state.snapshot()

    def read_briefing(self, preparation: dict[str, Any]) -> None:
        self._started_at, self._in_parent = preparation["spawnsafe"]

    def worker_started(self, *_: object) -> None:
        if self._in_parent:
            self._at_start = lost_state.snapshot()

    def pickling_failed(self, error: BaseException, pickler: Any, sent: object) -> None:
        if not isinstance(error, Exception):
            return
        how = handover.describe(sent)
        if problems := offenders.find(sent, pickler, how.names):
            failure = Failure(how.headline, problems, how.places or self._started_at, Severity.FATAL)
            # By text, because holding the error would keep the program's frames alive.
            self._pickling_failures[diagnosis.summary(error)] = failure
            if not how.is_lost:  # Unless `examine` meets it again, something has caught it.
                remark = " (the error was caught)" if how.places else ""
                failure = failure._replace(headline=how.headline + remark, severity=Severity.HANDLED)
            records.append(self._log, failure)

    def start_failed(self, error: BaseException, *_: object) -> None:
        problems = (
            diagnosis.import_failure(error)
            or diagnosis.unpickling_failure(error, self._in_parent)
            or self._lost_state(error)
            or diagnosis.other_start_failure(error)
        )
        self._report("a worker failed as it started", problems, Severity.FATAL)
        self._has_failed = True

    def formatted(self, error: BaseException) -> None:
        catcher = places.name_of(places.stack_of(error)[-1][0])
        # An executor's feeder formats the error only to hand it to a future.
        if catcher != "multiprocessing.queues._feed":
            self.examine(error, is_fatal=catcher == "multiprocessing.process._bootstrap")

    def examine(self, error: BaseException | None, *, is_fatal: bool) -> None:
        """Looks at an error that is being reported. It is fatal if it has ended a worker or a thread."""
        if self._has_failed:
            return
        visible = Severity.FATAL if is_fatal else Severity.VISIBLE
        handled = Severity.FATAL if is_fatal else Severity.HANDLED
        for link in diagnosis.chain(error):
            if failure := self._pickling_failures.get(diagnosis.summary(link)):
                records.append(self._log, failure._replace(severity=visible))
            elif problems := diagnosis.unpickling_failure(link, self._in_parent):
                self._report("a process cannot unpickle what it was sent", problems, visible)
            elif problems := diagnosis.start_method_clash(link):
                self._report("the start method cannot be set", problems, handled)
            elif problems := self._lost_state(link):
                # Other errors may be part of the work, but nobody means a task to raise NameError.
                severity = visible if isinstance(link, NameError) else handled
                self._report(f"a worker raised {diagnosis.summary(link)}", problems, severity)

    def _lost_state(self, error: BaseException) -> list[Problem]:
        return lost_state.find(error, self._in_parent, self._at_start) if self._in_parent else []

    def _report(self, headline: str, problems: list[Problem], severity: Severity) -> None:
        if problems:
            records.append(self._log, Failure(headline, problems, self._started_at, severity))
