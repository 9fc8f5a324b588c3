"""Extreme programs, each of which must end within seconds under a 1 GB cap, with its finding or with SPN001."""

from __future__ import annotations

import os
import resource
from collections.abc import Callable, Iterator

from flake8_spawnsafe.limits import FILE_CHARACTERS

from .measuring import Figure, RunFailed, check, project

_SECONDS = 10
_CAPS = {resource.RLIMIT_AS: 1 << 30, resource.RLIMIT_CPU: 3 * _SECONDS}


def _script(body: str, call: str = "None") -> str:
    """The finding comes last, so that an analysis which stops early in silence is seen."""
    return (
        f"from multiprocessing import Process\n{body}\n"
        f"if __name__ == '__main__':\n    Process(target=lambda *args: 0, args=[{call}]).start()\n"
    )


def _repeat(template: str, count: int) -> str:
    return "".join(template.format(n=n, next=n + 1) for n in range(count))


def _table(characters: int) -> str:
    row = "row{n:07} = [{n:7}, 'some generated text', 0.500]\n"
    return _repeat(row, characters // len(row.format(n=0)))


def _branching(depth: int) -> str:
    level = "def f{n}(x):\n    return [f{next}([x]), f{next}((x,))] if x.a else f{next}({{0: x}})\n"
    return f"{_repeat(level, depth)}def f{depth}(x):\n    return x\n"


def _nested(header: str, depth: int) -> str:
    return "".join(f"{' ' * n}{header.format(n=n)}\n" for n in range(depth)) + f"{' ' * depth}x = [a]"


def _imported(text: str, name: str, call: str) -> dict[str, str]:
    return {"other.py": text, "main.py": _script(f"from other import {name}", call)}


_RECURSION = "def f(x):\n    return g([x]) + f(x) if x else 0\ndef g(x):\n    return f(x) or g(x)\n"
_FINALLY = "".join(f"{' ' * n} try:\n{' ' * n}  if x.a: return 1\n{' ' * n} finally:\n" for n in range(18))

# The text of main.py, or all the files.
_CASES: dict[str, Callable[[], str | dict[str, str]]] = {
    "50 MB module": lambda: _script(_table(50_000_000)),
    "50 MB module, imported": lambda: _imported(_table(50_000_000), "row0000001", "row0000001"),
    "largest module": lambda: _script(_table(FILE_CHARACTERS - 1_000)),
    "largest module, imported": lambda: _imported(_table(FILE_CHARACTERS - 1_000), "row0000001", "row0000001"),
    "1 MB line": lambda: _script(f"x = [{_repeat('{n}, ', 130_000)}]", "x"),
    "20,000-key dict": lambda: _script(f"x = {{{_repeat('{n}: [{n}], ', 20_000)}}}", "x"),
    "5,000-term sum": lambda: _script(f"x = 0{_repeat(' + a{n}', 5_000)}", "x"),
    "5,000-term sum, imported": lambda: _imported(f"x = 0{_repeat(' + a{n}', 5_000)}", "x", "x"),
    "5,000-term or": lambda: _script(f"x = a{_repeat(' or a{n}', 5_000)}", "x"),
    "2,000-term sum": lambda: _script(f"x = 0{_repeat(' + a{n}', 2_000)}", "x"),
    "1,000 chained calls": lambda: _script(f"x = a{_repeat('.m{n}()', 1_000)}", "x"),
    "900 elifs": lambda: _script("if a: x = 0\n" + _repeat("elif a{n}: x{n} = [{n}]\n", 900), "x"),
    "5,000 ifs": lambda: _script("x = []\n" + _repeat("if a{n}: x = [x]\nif a{n}: y = x\n", 2_500), "x"),
    "150 nested brackets": lambda: _script(f"x = {'[' * 150}{']' * 150}", "x"),
    "90 nested ifs": lambda: _script(_nested("if a{n}:", 90)),
    "90 nested functions": lambda: _script(_nested("def f{n}():", 90)),
    "18 nested loops": lambda: _script(_nested("for i{n} in (1, 2, 3):", 18)),
    "18 nested finally blocks": lambda: _script(f"def f(x):\n{_FINALLY}{' ' * 19}pass", "f(a)"),
    "endless recursion": lambda: _script(_RECURSION, "f(a)"),
    "endless recursion, imported": lambda: _imported(_RECURSION, "f", "f(a)"),
    "exponential calls": lambda: _script(_branching(40), "f0(a)"),
    "exponential calls, imported": lambda: _imported(_branching(40), "f0", "f0(a)"),
    "exponential list": lambda: _script("x = [0]\n" + "x = x + x\ny = [*x, *x]\n" * 100, "x"),
    "exponential string": lambda: _script("x = 'ab'\n" + "x = x + x\nx = f'{x}{x}' * 999\n" * 100, "x"),
    "exponential number": lambda: _script("x = 9 ** 9 ** 9 << 9 ** 12\ny = 99\n" + "y = y * y\n" * 100, "x, y"),
    "exponential sharing": lambda: _script("x = [0]\n" + "x = (x, x)\n" * 100, "x"),
    "1,000 inheriting classes": lambda: _script(
        "class C0: pass\n" + _repeat("class C{next}(C{n}):\n    def m{n}(self): pass\n", 1_000), "C1000()"
    ),
    "2,000 imports in a row": lambda: {
        **{f"m{n}.py": f"from m{n + 1} import x\n" for n in range(2_000)},
        "main.py": _script("from m0 import x", "x"),
    },
}


def measure(words: list[str]) -> Iterator[Figure]:
    for name, generate in _CASES.items():
        if not words or any(word in name for word in words):
            try:
                yield _measure(name, generate)
            except RunFailed as error:
                yield Figure(name, str(error), within_bound=False)


def _measure(name: str, generate: Callable[[], str | dict[str, str]]) -> Figure:
    files = generate()
    with project(files if isinstance(files, dict) else {"main.py": files}) as root:
        del files  # A child's peak is never below the size of the process that forked it.
        usage = check(os.path.join(root, "main.py"), _CAPS)
    outcomes = [line if line.startswith("SPN001") else line.split()[0] for line in usage.lines]
    outcome = "; ".join(outcomes) or "no finding"
    is_right = bool(outcomes) and "internal error" not in outcome
    return Figure(
        name, f"{usage.seconds:.1f} s, {usage.megabytes} MB, {outcome}", is_right and usage.seconds < _SECONDS
    )
