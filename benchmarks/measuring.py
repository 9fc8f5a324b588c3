"""Running one check in a process of its own, and reading what it used."""

from __future__ import annotations

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

# flake8 runs every installed check whatever --select says, so the unwanted ones are dropped as it finds them.
_FLAKE8 = """\
from flake8.main.cli import main
from flake8.plugins import finder
found = finder.find_plugins
finder.find_plugins = lambda *args: [
    plugin for plugin in found(*args) if plugin.package in {packages!r} or plugin.entry_point.group == "flake8.report"
]
raise SystemExit(main())
"""
# Start-up is left out of the time, since it would flatten every ratio.
_CHECK = """\
import json, sys, time
from flake8_spawnsafe import api
api.check_source("import multiprocessing, torch; multiprocessing.Pool().map(torch.utils.data.DataLoader, [])")
start = time.process_time()
findings = api.check_paths(*sys.argv[1:])
json.dump([time.process_time() - start, [f"{finding.code} {finding.problem}" for finding in findings]], sys.stdout)
"""


class Figure(NamedTuple):
    name: str
    text: str
    within_bound: bool


class Usage(NamedTuple):
    seconds: float
    """Of CPU time."""
    megabytes: int
    lines: list[str]


class RunFailed(Exception):
    pass


def flake8(packages: Sequence[str], path: str) -> Usage:
    """Real flake8, cold and in one process, with the checks of these packages alone."""
    options = ["--isolated", "--jobs=1", "--exit-zero", "--select=SPN", f"--require-plugins={','.join(packages)}"]
    return python(_FLAKE8.format(packages=packages), [*options, path], {})


def check(path: str, caps: Mapping[int, int] | None = None) -> Usage:
    """Reading, parsing and analysis alone, under these resource limits. Each line is a finding."""
    usage = python(_CHECK, [path], caps or {})
    seconds, findings = json.loads(usage.lines[0])
    return Usage(seconds, usage.megabytes, findings)


@contextmanager
def project(files: Mapping[str, str]) -> Iterator[str]:
    """A temporary repository that holds these texts."""
    with tempfile.TemporaryDirectory() as root:
        Path(root, ".git").mkdir()
        for name, text in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text, encoding="utf-8")
        yield root


def python(code: str, arguments: list[str], caps: Mapping[int, int]) -> Usage:
    """Run the code in a new Python, under these resource limits."""

    def apply_caps() -> None:
        for kind, cap in {resource.RLIMIT_CORE: 0, **caps}.items():
            resource.setrlimit(kind, (cap, cap))

    command = [sys.executable, "-I", "-c", code, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, preexec_fn=apply_caps) as child:
        assert child.stdout
        lines = child.stdout.read().decode(errors="replace").splitlines()
        _, status, used = os.wait4(child.pid, 0)
    seconds = used.ru_utime + used.ru_stime
    if status:
        raise RunFailed(f"failed after {seconds:.1f} s: {lines[-1] if lines else 'killed'}")
    return Usage(seconds, used.ru_maxrss // 1024, lines)
