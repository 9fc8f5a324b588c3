"""How time and memory grow with the size of a project."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from .measuring import Figure, RunFailed, Usage, check, flake8, project

Files = dict[str, str]

_TENFOLD_TIME = 13
_TENFOLD_UNUSED = 2  # For ten times as much code that the checked file does not use.
_MEGABYTES = 500
_LINES = 1_000_000
_MOST_IN_ONE_FILE = 400  # Units, of 27 lines each. A much longer script is past the limit on steps, and gets SPN001.
_SCRIPT = "scripts/use0.py"

_IMPORTS = "from torch.utils.data import DataLoader, Dataset\n"
_UNIT = """

class Samples{n}(Dataset):
    def __init__(self, paths, transform=None):
        self.paths = sorted(paths)
        self.transform = transform

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        sample = summarise{n}(self.paths[index])
        return self.transform(sample) if self.transform else sample


def summarise{n}(text):
    counts = {{}}
    for word in text.split():
        if word.isalpha() and len(word) > {n} % 7:
            counts[word] = counts.get(word, 0) + 1
    return sorted(counts.items(), key=lambda item: -item[1])[:10]


def train{n}(paths):
    samples = Samples{n}(paths, transform=lambda sample: sample[:5])
    for batch in DataLoader(samples, num_workers=2):
        print(batch)
"""
_USER = """\
from torch.utils.data import DataLoader

from package import Samples{n}


def main():
    return list(DataLoader(Samples{n}([], lambda sample: sample), num_workers=2))
"""


def _module(first: int, units: int) -> str:
    """Each unit has one finding."""
    return _IMPORTS + "".join(_UNIT.format(n=n) for n in range(first, first + units))


def _modules(count: int) -> Files:
    return {"package/__init__.py": "", **{f"package/part{n}.py": _module(n, 1) for n in range(count)}}


def _exported(count: int, statement: str) -> Files:
    """A package that re-exports all its modules, and a script for each of them."""
    return {
        **_modules(count),
        "package/__init__.py": "".join(statement.format(n=n) for n in range(count)),
        **{f"scripts/use{n}.py": _USER.format(n=n) for n in range(count)},
    }


def _by_name(count: int) -> Files:
    return _exported(count, "from .part{n} import Samples{n}\n")


def _by_star(count: int) -> Files:
    return _exported(count, "from .part{n} import *\n")


def _long_script(count: int) -> Files:
    calls = "".join(f"    train{n}([])\n" for n in range(count))
    return {"main.py": f'{_module(0, count)}\n\nif __name__ == "__main__":\n{calls}'}


# The files for a size, and the findings that each unit of size must give.
_SHAPES: dict[str, tuple[Callable[[int], Files], int]] = {
    "modules": (_modules, 1),
    "modules re-exported by name": (_by_name, 2),
    "modules re-exported by star": (_by_star, 2),
    "datasets in one library file": (lambda count: {"library.py": _module(0, count)}, 1),
    "datasets in one script": (_long_script, 1),
}
# The files for a size. Only the first script is checked, and it uses one module whatever the size.
_PACKAGES: dict[str, Callable[[int], Files]] = {
    "modules": lambda count: {**_modules(count), _SCRIPT: _USER.format(n=0).replace("package", "package.part0")},
    "modules re-exported by name": _by_name,
    "modules re-exported by star": _by_star,
}


def measure_time(size: int, rounds: int) -> Iterator[Figure]:
    for shape, (generate, findings) in _SHAPES.items():
        least = min(size, _MOST_IN_ONE_FILE // 10) if len(generate(2)) == 1 else size
        name = f"{least:,} to {10 * least:,} {shape}"
        try:
            small, large = (_least(generate(n), "", findings * n, rounds).seconds for n in (least, 10 * least))
        except RunFailed as error:
            yield Figure(name, str(error), within_bound=False)
        else:
            text = f"{small:.2f} s to {large:.2f} s, {large / small:.1f} times (at most {_TENFOLD_TIME})"
            yield Figure(name, text, large <= small * _TENFOLD_TIME)


def measure_one_file(size: int, rounds: int) -> Iterator[Figure]:
    for shape, generate in _PACKAGES.items():
        name = f"one file beside {size:,} to {10 * size:,} {shape}"
        # A package that re-exports grows itself, and each of its lines may give the name that the script imports.
        bound = _TENFOLD_UNUSED if shape == "modules" else _TENFOLD_TIME
        try:
            small, large = (_least(generate(n), _SCRIPT, 1, rounds) for n in (size, 10 * size))
        except RunFailed as error:
            yield Figure(name, str(error), within_bound=False)
        else:
            time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
            text = (
                f"{small.seconds:.3f} s to {large.seconds:.3f} s, {time:.1f} times (at most {bound}); "
                f"{small.megabytes} MB to {large.megabytes} MB, {memory:.1f} times (at most {_TENFOLD_UNUSED})"
            )
            yield Figure(name, text, time <= bound and memory <= _TENFOLD_UNUSED)


def measure_memory() -> Figure:
    units = 20
    count = _LINES // (units * _UNIT.count("\n")) + 1
    files = {"package/__init__.py": "".join(f"from .part{n} import Samples{n * units}\n" for n in range(count))}
    files |= {f"package/part{n}.py": _module(n * units, units) for n in range(count)}
    files |= {f"scripts/use{n}.py": _USER.format(n=n * units) for n in range(count)}
    lines = sum(text.count("\n") for text in files.values())
    with project(files) as root:
        del files  # A child's peak is never below the size of the process that forked it.
        usage = flake8(("flake8-spawnsafe",), root)
    text = f"{usage.megabytes} MB (under {_MEGABYTES}), {usage.seconds:.0f} s, {len(usage.lines):,} findings"
    is_complete = len(usage.lines) == count * (units + 1)
    return Figure(f"{lines:,} lines", text, is_complete and usage.megabytes < _MEGABYTES)


def _least(files: Files, path: str, findings: int, rounds: int) -> Usage:
    """The quickest of several checks of the path inside these files."""
    with project(files) as root:
        usages = [check(os.path.join(root, path)) for _ in range(rounds)]
    if len(usages[0].lines) != findings:
        raise RunFailed(f"{len(usages[0].lines):,} findings in place of {findings:,}")
    return min(usages)
