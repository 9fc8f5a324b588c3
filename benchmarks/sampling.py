"""Run as a script: check the paths, and print as JSON the CPU time that went into each phase."""

from __future__ import annotations

import json
import pkgutil
import signal
import sys
import time
from collections import Counter
from types import FrameType

_INTERVAL = 0.002
_OTHER = "finding and reading files, and the rest"
# A moment counts for the innermost of these modules and functions that is running.
_PHASES = {
    "importlib._bootstrap": "importing the plugin",
    "ast:parse": "parsing",
    "flake8_spawnsafe.index.gate": "gate",
    "flake8_spawnsafe.index.graph": "gate",
    "flake8_spawnsafe.flow.driver.exploration": "script",
    "flake8_spawnsafe.flow.driver.entries": "entries",
    "flake8_spawnsafe.flow.driver.latent": "entries",
    "flake8_spawnsafe.flow.spawn.child": "workers",
    "flake8_spawnsafe.flow.imports.modules:run_statement": "imported top-level code",
    "flake8_spawnsafe.rules.visit": "rules",
}


def _phase_of(frame: FrameType | None) -> str:
    while frame:
        module = frame.f_globals.get("__name__", "")
        if phase := _PHASES.get(module) or _PHASES.get(f"{module}:{frame.f_code.co_qualname}"):
            return phase
        frame = frame.f_back
    return _OTHER


def main() -> None:
    microseconds: Counter[str] = Counter()
    last = time.process_time_ns()

    def sample(_signal: int, frame: FrameType | None) -> None:
        # A signal waits for a long call into C to end, so a sample weighs the time since the one before.
        nonlocal last
        earlier, last = last, time.process_time_ns()
        microseconds[_phase_of(frame)] += (last - earlier) // 1000

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, _INTERVAL, _INTERVAL)
    from flake8_spawnsafe import api

    api.check_paths(*sys.argv[1:])
    signal.setitimer(signal.ITIMER_PROF, 0)
    for name in _PHASES:
        pkgutil.resolve_name(name)  # One that has moved must fail here, and not pass its time to another phase.
    json.dump({phase: microseconds[phase] / 1e6 for phase in (*_PHASES.values(), _OTHER)}, sys.stdout)


if __name__ == "__main__":
    main()
