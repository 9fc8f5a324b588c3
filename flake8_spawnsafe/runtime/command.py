"""Turns what follows `spawnsafe run` into the command to start."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import sysconfig

_OLDEST = (3, 9)
_DESCRIBE = "import sys, sysconfig; print('%d %d ' % sys.version_info[:2] + sysconfig.get_path('scripts'))"


class CannotRun(Exception):
    pass


def build(program: list[str], is_module: bool, python: str | None) -> list[str]:
    if not program:
        raise CannotRun("name a script, or a module after -m")
    interpreter, scripts = _environment(python) if python else (sys.executable, sysconfig.get_path("scripts"))
    name, *arguments = program
    if is_module:
        return [interpreter, "-m", *program]
    if name.lower().endswith(".ipynb"):
        raise CannotRun(
            f"{name} is a notebook, which only a kernel can run: use `spawnsafe check {name}`, "
            "or put `import multiprocessing; multiprocessing.set_start_method('spawn')` in its first cell"
        )
    if re.fullmatch(r"(python[\d.]*[tw]?|py)(\.exe)?", os.path.basename(name), re.IGNORECASE):
        option = f"--python {name} " if python is None and name not in ("python", "python3") else ""
        raise CannotRun(f"leave out the interpreter: `spawnsafe run {option}{' '.join(arguments) or 'SCRIPT'}`")
    if not _is_runnable(name) and not name.endswith(".py"):
        # A script on PATH may belong to another environment than the one that was asked for.
        if script := shutil.which(name, path=scripts) or (None if python else shutil.which(name)):
            return [script, *arguments]
        if not os.path.dirname(name):
            raise CannotRun(f"{name} is neither a file nor a command in {scripts}{'' if python else ' or on PATH'}")
    return [interpreter, "--", *program]


def _is_runnable(path: str) -> bool:
    """A package's folder often has the name of its console script."""
    return os.path.isfile(path) or os.path.isfile(os.path.join(path, "__main__.py"))


def _environment(python: str) -> tuple[str, str]:
    """The interpreter that `--python` names, and the folder of its console scripts."""
    folders = os.pathsep.join(os.path.join(python, name) for name in ("bin", "Scripts", ""))
    interpreter = shutil.which("python", path=folders) if os.path.isdir(python) else shutil.which(python)
    if not interpreter:
        raise CannotRun(f"--python: {python} is neither an interpreter nor the folder of an environment")
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    asked = subprocess.run([interpreter, "-c", _DESCRIBE], input=b"", capture_output=True, env=environment)
    found = re.search(r"^(\d+) (\d+) ([^\r\n]+)", asked.stdout.decode(errors="replace"), re.MULTILINE)
    if not found:
        raise CannotRun(f"--python: {python} does not answer as Python does")
    if (int(found[1]), int(found[2])) < _OLDEST:
        raise CannotRun(f"--python: {python} is Python {found[1]}.{found[2]}, and 3.9 is the oldest that works")
    return interpreter, found[3]
