"""Records the failures of one process, and tells the workers that it starts what they need to explain theirs."""

from __future__ import annotations

import marshal
import os
from typing import Any

from . import diagnosis, handover, offenders, patching, places, records
from .records import Failure, Origin, Problem, Severity, Withdrawal
from .state import environment, library_registries, library_settings, log_setup, outlines
from .state.differences import Comparison


class Witness:
    def __init__(self, folder: str, compares: bool) -> None:
        self._folder = folder
        self._compares = compares
        self._pickling_failures: dict[str, Failure] = {}
        self._has_failed = False
        self._briefing: dict[str, Any] = {}
        self._parents_files: dict[str, str] = {}
        self._comparison: Comparison | None = None

    def brief_worker(self, preparation: dict[str, Any], *_: object) -> None:
        stack = places.current_stack()
        is_replacement = any(places.name_of(frame) == "multiprocessing.pool._handle_workers" for frame, _ in stack)
        briefing = {
            "origin": (places.cite_stack("worker started", stack), places.current_test(), os.getpid(), is_replacement),
            "callers": [(frame.f_code.co_filename, line) for frame, line in places.users_frames(stack)],
            "registries": library_registries.sizes(),
            "files": outlines.users_modules(),
            "globals": patching.quietly(outlines.of_globals, self._compares),
        }
        if self._compares:
            briefing |= {"logging": patching.quietly(log_setup.outline), "environment": environment.outline()}
            briefing["settings"] = library_settings.changed()
        preparation["spawnsafe"] = marshal.dumps(briefing)

    def read_briefing(self, preparation: dict[str, Any]) -> None:
        self._briefing = marshal.loads(preparation["spawnsafe"])
        self._parents_files = self._briefing["files"]

    def main_imported(self, *_: object) -> None:
        """From here on the worker does its own work, and no longer repeats the parent's."""
        briefing = self._briefing
        nodes, roots = briefing["globals"] or ([], {})
        self._comparison = Comparison(nodes, roots, self._compares, self._parents_files, briefing["callers"])
        if self._compares:
            from .state import reads

            log_setup.compare(briefing["logging"], self._report_difference)
            environment.compare(briefing["environment"], self._report_difference)
            if not reads.watch(self._comparison, briefing["settings"], self._report_difference, self._withdraw):
                text = "a debugger or coverage tool is tracing it, and before Python 3.12 only one tool can"
                problem = Problem("", text, [], "run without that tool")
                self._report("a worker's globals were not compared", [problem], Severity.VISIBLE)

    def pickling_failed(self, error: BaseException, pickler: Any, sent: object) -> None:
        if not isinstance(error, Exception):
            return
        how = handover.describe(sent)
        if problems := offenders.find(sent, pickler, how.names):
            origin = self._origin()._replace(is_replacement=False)
            failure = Failure(
                how.headline, problems, origin._replace(places=how.places or origin.places), Severity.FATAL
            )
            # By text, because holding the error would keep the program's frames alive.
            self._pickling_failures[diagnosis.summary(error)] = failure
            if not how.is_lost:  # Unless `examine` meets it again, something has caught it.
                remark = " (the error was caught)" if how.places else ""
                failure = failure._replace(headline=how.headline + remark, severity=Severity.HANDLED)
            records.write(self._folder, failure)

    def start_failed(self, error: BaseException, *_: object) -> None:
        problems = (
            diagnosis.import_failure(error)
            or diagnosis.unpickling_failure(error, self._parents_files)
            or self._lost_state(error)
            # The briefing comes first: without it, the parent has given up on this worker and sent nothing.
            or (diagnosis.other_start_failure(error) if self._briefing else [])
        )
        self._report("a worker failed as it started", problems, Severity.FATAL)
        self._has_failed = True

    def formatted(self, error: BaseException | None) -> None:
        stack = places.stack_of(error) if error else []
        catcher = places.name_of(stack[-1][0]) if stack else ""
        # An executor's feeder formats the error only to hand it to a future.
        if catcher and catcher != "multiprocessing.queues._feed":
            self.examine(error, is_fatal=catcher == "multiprocessing.process._bootstrap")

    def examine(self, error: BaseException | None, *, is_fatal: bool) -> None:
        """Looks at an error that is being reported. It is fatal if it has ended a worker or a thread."""
        if self._has_failed:
            return
        visible = Severity.FATAL if is_fatal else Severity.VISIBLE
        handled = Severity.FATAL if is_fatal else Severity.HANDLED
        for link in diagnosis.chain(error):
            if failure := self._pickling_failures.get(diagnosis.summary(link)):
                records.write(self._folder, failure._replace(severity=visible))
            elif problems := diagnosis.unpickling_failure(link, self._parents_files or outlines.users_modules()):
                self._report("a process cannot unpickle what it was sent", problems, visible)
            elif problems := diagnosis.start_method_clash(link, diagnosis.SET_IT_FIRST):
                self._report("the start method cannot be set", problems, handled)
            elif problems := self._lost_state(link):
                # Other errors may be part of the work, but nobody means a task to raise NameError.
                severity = visible if isinstance(link, NameError) else handled
                self._report(f"a worker raised {type(link).__name__}", problems, severity)

    def _lost_state(self, error: BaseException) -> list[Problem]:
        if not self._comparison:
            return []
        from .state import blame

        return patching.quietly(blame.find, error, self._comparison, self._briefing["registries"]) or []

    def _origin(self) -> Origin:
        return Origin(*self._briefing["origin"]) if self._briefing else Origin([], places.current_test(), os.getpid())

    def _report(self, headline: str, problems: list[Problem], severity: Severity, key: str = "") -> None:
        if problems:
            records.write(self._folder, Failure(headline, problems, self._origin(), severity, key))

    def _report_difference(self, problem: Problem, key: str = "") -> None:
        self._report("a worker does not have what a forked one would inherit", [problem], Severity.SILENT, key)

    def _withdraw(self, key: str) -> None:
        records.write(self._folder, Withdrawal(key))
