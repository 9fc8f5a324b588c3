"""Programs that the obvious rewrite would harm are left alone, with the reason."""

import sys
import textwrap

import pytest

HEAD = "import os, random, sys\nfrom multiprocessing import Pool, Process\n\n"
START = "    Process(target=callable, args=(value,)).start()\n"


def in_main(body):
    """A program whose `main()` hands `value` to a process."""
    body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    return f"{HEAD}def main(flag):\n{body}\n{START}\nif __name__ == '__main__':\n    main(len(sys.argv))\n"


def holding(body):
    """A program that hands an instance of a class with this body to a process."""
    body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    main = f"if __name__ == '__main__':\n    value = Data()\n{START}"
    return f"{HEAD}import lmdb, sqlite3, threading\n\nclass Data:\n{body}\n\n{main}"


def script(body):
    return HEAD + textwrap.dedent(body).lstrip("\n")


DECLINED = {
    "assigned again after": in_main("size = 1\nvalue = lambda: size\nsize = 2"),
    "`value + 1`": in_main("value = 1\nvalue = lambda: value + 1"),
    "which a loop changes": in_main("value = []\nfor size in range(3):\n    value.append(lambda: size)"),
    "the loop variable `size`": in_main("value = [lambda: size for size in range(3)]"),
    "may not be set yet": in_main("if flag:\n    size = 1\nvalue = lambda: size if flag else 0"),
    "another function assigns": in_main(
        "size = 1\ndef grow():\n    nonlocal size\n    size += 1\nvalue = lambda: size\ngrow()"
    ),
    "assigns to `size`": in_main("size = 1\ndef value():\n    nonlocal size\n    size += 1"),
    "callers may override it": in_main("value = lambda number, step=flag + 1: number + step"),
    "default of `seen`": in_main("def value(item, seen=[]):\n    seen.append(item)"),
    "has no name or signature": in_main("value = lambda: flag\nprint(value.__name__)"),
    "used as a method": in_main("value = lambda self: flag"),
    "depends on where it stands": in_main("value = lambda: eval('flag')"),
    "refers to itself": in_main("def value(depth):\n    return depth and flag + value(depth - 1)"),
    "its name would change": in_main("def value():\n    return flag\nvalue.cost = 2"),
    "uses `flag`, which does not exist": in_main("class value(dict):\n    def size(self):\n        return flag"),
    "has state": in_main("class value:\n    seen = []"),
    "runs code": in_main("class value:\n    print('made')"),
    "also stands for something else": in_main("class Pool:\n    pass\nvalue = Pool()"),
    "different higher up": in_main("sys.level = 2\nclass value:\n    def get(self, level=sys.level): ..."),
    "would lead to SPN302": in_main("file = open('log', 'w')\nvalue = lambda: file.write('x')"),
    "`# the answer` would be lost": in_main("value = [\n    lambda:  # the answer\n    42\n]"),
    "needs the module `functools`": in_main("functools = 1\nvalue = lambda: flag"),
    "use it as a set": in_main("value = {'a': 1}.keys()\nprint(value & {'a'})"),
    "may change its source afterwards": in_main("sizes = {'a': 1}\nvalue = sizes.keys()\nsizes['b'] = 2"),
    "no one clear rewrite": in_main("value = (print(number) for number in range(3))"),
    "works only inside its class": holding(
        "def __init__(self):\n    self.__size = 1\n    self.get = lambda: self.__size"
    ),
    "open for writing": holding("def __init__(self):\n    self.file = open('log', 'a')"),
    "open for writing, and opening": holding("def __init__(self):\n    self.env = lmdb.open('db')"),
    "CREATE TEMP": holding(
        "def __init__(self):\n    self.db = sqlite3.connect('db')\n    self.db.execute('CREATE TEMP TABLE t (a)')"
    ),
    "where the handle last stood": holding(
        "def __init__(self):\n    self.f = open('a')\n    self.f.readline()\ndef get(self):\n    return next(self.f)"
    ),
    "may change the handle": holding(
        "def __init__(self):\n    self.db = sqlite3.connect('db')\n    self.db.row_factory = sqlite3.Row"
    ),
    "its own `__getstate__`": holding(
        "def __init__(self):\n    self.lock = threading.Lock()\ndef __getstate__(self):\n    return self.__dict__"
    ),
    "would give each of them another value": script(
        """
        SALT = random.random()
        def salted(number):
            return number + SALT
        print(Pool().map(salted, [1]))
        """
    ),
    "changed again after they start": script(
        """
        step = 1
        def add(number):
            return number + step
        print(Pool().map(add, [1]))
        step = 2
        print(Pool().map(add, [1]))
        """
    ),
    "set by code that they must not run": script(
        """
        def add(number):
            return number + step
        for step in range(2):
            print(Pool().map(add, [1]))
        """
    ),
}


@pytest.mark.parametrize("reason", DECLINED)
def test_left_alone(reason, write, fix):
    path = write(DECLINED[reason].encode())
    result = fix("--unsafe-fixes")
    assert path.read_text() == DECLINED[reason]
    assert result.status == 1
    assert any(reason in line for line in result.out.splitlines() if line.startswith("  not fixed: ")), result.out


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("report.py", "from train import total"),
        ("tools/report.py", "def show():\n    import train"),
        ("report.py", "import importlib\nimportlib.import_module('train')"),
        ("pyproject.toml", "[project.scripts]\ntrain = 'train:main'"),
    ],
)
def test_a_module_that_is_imported_gets_no_guard_even_if_its_importer_is_not_checked(name, text, write, fix):
    original = script("total = Pool().map(abs, [1])\nprint(total)\n")
    path = write(original, "train.py")
    importer = write(text, name)
    assert "not fixed" in fix("--unsafe-fixes", "train.py").out
    assert path.read_text() == original
    importer.unlink()
    assert fix("--unsafe-fixes", "train.py").status == 0


def test_an_import_of_a_namesake_does_not_count(write, fix):
    write(script("print(Pool().map(abs, [1]))\n"), "one/train.py")
    write("", "two/train.py")
    write("import train", "two/report.py")
    assert fix("--unsafe-fixes").status == 0


def test_a_decorator_never_returns_a_partial(write, fix):
    original = script(
        """
        def counted(start):
            def call(*args):
                return start
            return call
        class Job:
            @counted
            def run(self): ...
        if __name__ == "__main__":
            Process(target=counted(1)).start()
        """
    )
    path = write(original)
    assert "may do more than call it" in fix("--unsafe-fixes").out
    assert path.read_text() == original


@pytest.mark.skipif(sys.version_info < (3, 15), reason="needs lazy imports")
@pytest.mark.parametrize(
    ("reason", "program"),
    [
        ("worked out anew", in_main("value = lambda size=extra: size")),
        ("needs `extra`", in_main("class value(extra): pass")),
        ("imported lazily", script("print(extra, Pool().map(abs, [1]))\n")),
    ],
)
def test_the_first_use_of_a_lazy_import_is_not_moved(reason, program, write, fix):
    path = write(original := f"lazy from optional import extra\n{program}")
    assert reason in fix("--unsafe-fixes").out
    assert path.read_text() == original
