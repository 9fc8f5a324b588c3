"""How time and memory grow with the size of a project."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .measuring import Figure, RunFailed, check, flake8, project

Files = dict[str, str]

_TENFOLD_TIME = 13
_MEGABYTES = 500
_LINES = 1_000_000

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


def _long_script(count: int) -> Files:
    calls = "".join(f"    train{n}([])\n" for n in range(count))
    return {"main.py": f'{_module(0, count)}\n\nif __name__ == "__main__":\n{calls}'}


# The files for a size, and the findings that each unit of size must give.
_SHAPES: dict[str, tuple[Callable[[int], Files], int]] = {
    "modules": (_modules, 1),
    "modules re-exported by name": (lambda count: _exported(count, "from .part{n} import Samples{n}\n"), 2),
    "modules re-exported by star": (lambda count: _exported(count, "from .part{n} import *\n"), 2),
    "datasets in one library file": (lambda count: {"library.py": _module(0, count)}, 1),
    "datasets in one script": (_long_script, 1),
}
_SIZES = 200, 2_000


def measure_time(rounds: int) -> Iterator[Figure]:
    for shape, (generate, findings) in _SHAPES.items():
        name = "{:,} to {:,} {}".format(*_SIZES, shape)
        try:
            small, large = (_least_seconds(generate(size), findings * size, rounds) for size in _SIZES)
        except RunFailed as error:
            yield Figure(name, str(error), within_bound=False)
        else:
            text = f"{small:.2f} s to {large:.2f} s, {large / small:.1f} times (at most {_TENFOLD_TIME})"
            yield Figure(name, text, large <= small * _TENFOLD_TIME)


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


def _least_seconds(files: Files, findings: int, rounds: int) -> float:
    with project(files) as root:
        usages = [check(root) for _ in range(rounds)]
    if len(usages[0].lines) != findings:
        raise RunFailed(f"{len(usages[0].lines):,} findings in place of {findings:,}")
    return min(usage.seconds for usage in usages)
