"""A value is followed through each newer piece of syntax, in the checked file and in an imported one."""

import sys

import pytest

from tests.support.analysing import SCRIPT, found
from tests.support.command import write

# The oldest Python that parses it, and a `make` that gives a lambda.
SYNTAX = {
    "match sequence": (11, "def make():\n match a:\n  case [1, *rest]: return lambda: 1"),
    "match mapping": (11, "def make():\n match a:\n  case {'k': 1, **rest} if rest: return lambda: 1"),
    "match class": (11, "def make():\n match a:\n  case int() | None: pass\n  case Box(1, b=2): return lambda: 1"),
    "match capture": (11, "def make():\n match [lambda: 1]:\n  case value: return value"),
    "except*": (11, "def make():\n value = None\n try: work()\n except* OSError: value = lambda: 1\n return value"),
    "walrus": (11, "def make():\n if (value := lambda: 1): return value"),
    "positional only": (11, "def make(a=1, /, *, b=[lambda: 1]): return b"),
    "parenthesised with": (11, "def make():\n with (a() as b, c() as d):\n  return lambda: 1"),
    "star in a subscript": (11, "def make(*args: *Ts):\n table[*args]\n return lambda: 1"),
    "type parameters": (
        12,
        "class Box[T: int, *Ts, **P]:\n def get[U](self) -> U: return lambda: 1\ndef make[T](): return Box().get()",
    ),
    "subscripted generic": (
        12,
        "class Box[T]:\n def __init__(self): self.held = lambda: 1\ndef make(): return Box[int]()",
    ),
    "type alias": (12, "type Maker[T] = list[T]\ndef make() -> Maker: return lambda: 1"),
    "nested quotes": (12, 'A = f"{d["#"]} {d["("]} {d["\'"]}"\ndef make(): return lambda: 1'),
    "line break in an f-string": (12, 'A = f"{\nd\n}"; B = "("\ndef make(): return lambda: 1'),
    "type parameter default": (13, "def make[T = int](): return lambda: 1"),
    "template string": (14, "def make():\n text = t'{a!r:>{b}} {c}'\n return lambda: 1"),
    "except without brackets": (14, "def make():\n try: work()\n except OSError, KeyError: return lambda: 1"),
    "lazy import": (15, "lazy from functools import partial\ndef make(): return partial(lambda: 1)"),
    "unpacking in a list comprehension": (15, "def make(): return [*each for each in ([], [lambda: 1])][0]"),
    "unpacking in a dict comprehension": (15, "def make(): return {**each for each in [{'a': lambda: 1}]}['a']"),
    "frozendict": (15, "def make(): return frozendict(a=lambda: 1)['a']"),
}
ASYNC = """\
import asyncio
from concurrent.futures import ProcessPoolExecutor

async def jobs():
    yield lambda: 1

async def pick(job):
    return job

async def main():
    async with asyncio.Lock():
        async for job in jobs():
            await asyncio.get_running_loop().run_in_executor(ProcessPoolExecutor(), await pick(job))
"""


@pytest.mark.parametrize("is_imported", [False, True], ids=["checked", "imported"])
@pytest.mark.parametrize("name", SYNTAX)
def test_value_is_followed(name, is_imported, tmp_path):
    minor, text = SYNTAX[name]
    if sys.version_info < (3, minor):
        pytest.skip(f"needs Python 3.{minor}")
    script = SCRIPT if is_imported else text + "\n" + SCRIPT.replace("from library import make", "")
    write(tmp_path, {"library.py": text, "main.py": script})
    line = text[: text.index("lambda")].count("\n") + 1
    assert found(tmp_path / "main.py") == [f"7: SPN201 library.py:{line}" if is_imported else f"{line}: SPN201"]


def test_value_is_followed_through_async_code(tmp_path):
    write(tmp_path, {"main.py": ASYNC})
    assert found(tmp_path / "main.py") == ["5: SPN201"]


@pytest.mark.skipif(sys.version_info < (3, 15), reason="needs Python 3.15")
@pytest.mark.parametrize(("variable", "expected"), [("STOP", []), ("_STOP", ["2: SPN205"])])
def test_sentinel_is_sent_by_its_name(variable, expected, tmp_path):
    start = f"if __name__ == '__main__':\n    Process(target=print, args=({variable},)).start()\n"
    write(tmp_path, {"main.py": f"from multiprocessing import Process\n{variable} = sentinel('STOP')\n{start}"})
    assert found(tmp_path / "main.py") == expected
