"""Seeded whole programs: a job is made, takes a route through files and calls, and is handed to a worker.

Each program is run as `python main.py`, and prints what its workers compute. A broken one has one fault.
In the templates, `$this` is the function that a piece defines and `$inner` is that of the piece before it.
`$n` keeps apart the other names of pieces that share a file.
"""

import random
from string import Template
from typing import NamedTuple


def repeat(template, times):
    """The template for each `#` from 1, where `#-` is the number before."""
    return "".join(template.replace("#-", str(k - 1)).replace("#", str(k)) for k in range(1, times + 1))


class Hazard(NamedTuple):
    code: str
    template: str
    broken: str
    """What stands for `$choice` in the template, as does `harmless`."""
    harmless: str


_HOLDER = """\
import sqlite3
import threading

class Job$n:
    def __init__(self):
        self.resource = $choice
    def __call__(self, number):
        return number + 1

def $this():
    return Job$n()
"""
_ADD_ONE = "def add_one$n(number):\n    return number + 1\n\n"
HAZARDS = {
    "lambda": Hazard("SPN201", _ADD_ONE + "def $this():\n    return $choice\n", "lambda x: x + 1", "add_one$n"),
    "local function": Hazard(
        "SPN202",
        _ADD_ONE + "def $this():\n    def nested(number):\n        return number + 1\n    return $choice\n",
        "nested",
        "add_one$n",
    ),
    "local class": Hazard(
        "SPN203",
        "class Job$n:\n    def __call__(self, number):\n        return number + 1\n\n"
        "def $this():\n    class Nested(Job$n):\n        pass\n    return $choice()\n",
        "Nested",
        "Job$n",
    ),
    "open file": Hazard("SPN302", _HOLDER, "open(__file__)", "__file__"),
    "connection": Hazard("SPN302", _HOLDER, "sqlite3.connect(':memory:')", "sqlite3.connect"),
    "lock": Hazard("SPN303", _HOLDER, "threading.Lock()", "threading.get_ident()"),
    "getattr trap": Hazard(
        "SPN304",
        """\
class Job$n:
    def __init__(self):
        self.values = {"step": 1}
    def __getattr__(self, name):
        if $choice:
            raise AttributeError(name)
        return self.values[name]
    def __call__(self, number):
        return number + self.step

def $this():
    return Job$n()
""",
        "name not in self.values",
        "name == 'values' or name not in self.values",
    ),
    "global": Hazard(
        "SPN401",
        """\
STEP$n = None

def configure$n():
    global STEP$n
    STEP$n = 1

def add_step$n(number):
    $choice
    return number + STEP$n

def $this():
    configure$n()
    return add_step$n
""",
        "pass",
        "configure$n()",
    ),
}

# Each defines `$this()`, which gives a job that holds that of `$inner()`.
ROUTES = {
    "nine factories": "def make${n}_0():\n    return $inner()\n\n"
    + repeat("def make${n}_#():\n    return make${n}_#-()\n\n", 8)
    + "def $this():\n    return make${n}_8()\n",
    "identity, after harmless calls": "def same$n(value):\n    return value\n\ndef $this():\n"
    + repeat("    same$n(#)\n    same$n(abs)\n", 5)
    + "    return same$n($inner())\n",
    "partial": "import functools\n\ndef apply$n(job, number):\n    return job(number)\n\n"
    "def $this():\n    return functools.partial(apply$n, $inner())\n",
    "bound method": """\
class Stage$n:
    def __init__(self, **options):
        self.options = options
    def apply(self, number):
        return self.options["job"](number)

def $this():
    return Stage$n(job=$inner(), name="stage").apply
""",
    "filled by a procedure": """\
class Pipeline$n:
    def __init__(self):
        self.steps = []
    def __call__(self, number):
        for step in self.steps:
            number = step(number)
        return number

def add_step_to$n(pipeline, step):
    pipeline.steps.append(step)

def $this():
    pipeline = Pipeline$n()
    add_step_to$n(pipeline, abs)
    add_step_to$n(pipeline, $inner())
    return pipeline
""",
    "dataclass": """\
import dataclasses

@dataclasses.dataclass
class Plan$n:
    job: object = abs
    def __call__(self, number):
        return self.job(number)

def $this():
    return dataclasses.replace(Plan$n(), job=$inner())
""",
    "generator": "def jobs$n():\n    yield $inner()\n\ndef $this():\n    for job in jobs$n():\n        return job\n",
    "template method": """\
class Builder$n:
    def build(self):
        return self.part()
    def part(self):
        return abs

class Special$n(Builder$n):
    def part(self):
        return $inner()

def $this():
    Builder$n().build()
    return Special$n().build()
""",
    "last of a registry": "import os\n\nREGISTRY$n = {}\n\n"
    "def register$n(cls):\n    REGISTRY$n[cls.__name__] = cls\n    return cls\n\n"
    + repeat("@register$n\nclass Kind${n}_#:\n    def __call__(self, number):\n        return #\n\n", 29)
    + """\
@register$n
class Chosen$n:
    def __init__(self):
        self.job = $inner()
    def __call__(self, number):
        return self.job(number)

def $this():
    return REGISTRY$n[os.environ.get("GENERATED_KIND", "Chosen$n")]()
""",
    "last of a ladder": "import os\n\n"
    + repeat("def choice${n}_#(number):\n    return #\n\n", 29)
    + "def $this():\n    kind = os.environ.get('GENERATED_KIND')\n    if kind == 'none':\n        job = abs\n"
    + repeat("    elif kind == 'kind #':\n        job = choice${n}_#\n", 29)
    + "    else:\n        job = $inner()\n    return job\n",
}

_REPORT = "def report$n(job):\n    print(job(1))\n\n"
_START = "    worker.start()\n    worker.join()\n"
_USE_POOL = " as pool:\n        pool.apply(abs, (1,))\n"
# Each is a backend, and a piece whose `$this(backend, job)` gives the job to a worker of that backend.
BOUNDARIES = {
    "process": (
        "multiprocessing.Process",
        "def $this(make, job):\n    worker = make(target=report$n, args=(job,))\n" + _START,
    ),
    "context": (
        "multiprocessing.get_context()",
        "def $this(context, job):\n    worker = context.Process(target=report$n, kwargs={'job': job})\n" + _START,
    ),
    "module": (
        "multiprocessing",
        "def $this(backend, job):\n    with backend.Pool(1, report$n, (job,))" + _USE_POOL,
    ),
    "pool": (
        "multiprocessing.Pool",
        "def $this(make, job):\n    with make(1, initializer=report$n, initargs=(job,))" + _USE_POOL,
    ),
    "executor": (
        "concurrent.futures.ProcessPoolExecutor",
        "def $this(make, job):\n    with make(1, initializer=report$n, initargs=(job,)) as pool:\n"
        "        pool.submit(abs, 1).result()\n",
    ),
    "subclass": (
        "Worker$n",
        "def $this(make, job):\n    worker = make(job)\n" + _START,
    ),
}
_BACKENDS = "import concurrent.futures\nimport multiprocessing\n\n"
_WORKER = """\
class Worker$n(multiprocessing.Process):
    def __init__(self, job):
        super().__init__()
        self.job = job
    def run(self):
        print(self.job(1))

"""
# Each defines `$this(job)`, which calls `$inner(backend, job)`. The piece of `$inner` never names the backend.
SUPPLIES = {
    "argument": "def $this(job):\n    $inner($backend, job)\n",
    "default": "def $this(job, backend=$backend):\n    $inner(backend, job)\n",
    "factory": "def backend$n():\n    return $backend\n\ndef $this(job):\n    $inner(backend$n(), job)\n",
    "table": "BACKENDS$n = {'serial': None, 'parallel': $backend}\n\n"
    "def $this(job):\n    $inner(BACKENDS$n['parallel'], job)\n",
    "attribute": """\
class Engine$n:
    def __init__(self, backend):
        self.backend = backend
    def execute(self, job):
        $inner(self.backend, job)

def $this(job):
    Engine$n($backend).execute(job)
""",
    "class attribute": """\
class Engine$n:
    backend = None
    def execute(self, job):
        $inner(type(self).backend, job)

class Parallel$n(Engine$n):
    backend = $backend

def $this(job):
    Parallel$n().execute(job)
""",
}

# Each is one or two pieces. The last defines `$this(job)`, which gets the job to `$launch(job)`.
RELAYS = {
    "nine helpers": [
        "def pass${n}_0(job):\n    $launch(job)\n\n"
        + repeat("def pass${n}_#(job):\n    pass${n}_#-(job)\n\n", 8)
        + "def $this(job):\n    pass${n}_8(job)\n"
    ],
    "serial calls first": [
        "def $this(job, parallel=False):\n    if parallel:\n        $launch(job)\n    else:\n        job(0)\n",
        "def $this(job):\n" + repeat("    $inner(job)\n", 6) + "    $inner(job, parallel=True)\n",
    ],
    "second round": [
        "import os\n\ndef $this(job):\n    current = abs\n"
        "    for _ in range(int(os.environ.get('GENERATED_ROUNDS', 2))):\n"
        "        $launch(current)\n        current = job\n"
    ],
    "callback": [
        "def $this(callback, *args, **kwargs):\n    return callback(*args, **kwargs)\n",
        "def $this(job):\n    $inner(abs, 1)\n    $inner($launch, job)\n",
    ],
    "runner given to a helper": [
        "def $this(runner, job):\n    runner.submit_job(job)\n",
        "class Runner$n:\n    def submit_job(self, job):\n        $launch(job)\n\n"
        "def $this(job):\n    $inner(Runner$n(), job)\n",
    ],
    "runner given to a constructor": [
        "class $this:\n    def __init__(self, runner):\n        self.runner = runner\n"
        "    def fit(self, job):\n        self.runner.submit_job(job)\n",
        "class Runner$n:\n    def submit_job(self, job):\n        $launch(job)\n\n"
        "def $this(job):\n    trainer = $inner(Runner$n())\n    trainer.fit(job)\n",
    ],
    "decorator": [
        "import functools\n\ndef $this(function):\n    @functools.wraps(function)\n"
        "    def wrapper(*args):\n        return function(*args)\n    return wrapper\n",
        "@$inner\ndef $this(job):\n    $launch(job)\n",
    ],
}

# Each defines `main()`, from `$make` and `$launch`.
_RUN_TESTS = "def main():\n    unittest.main(argv=['main.py'])\n"
ENTRIES = {
    "function": "def main():\n    $launch($make())\n",
    "after harmless work": "def main():\n" + repeat("    $make()(#)\n", 8) + "    job = $make()\n    $launch(job)\n",
    "last of many tests": "import unittest\n\nclass Tests(unittest.TestCase):\n"
    + repeat("    def test_#(self):\n        self.assertTrue($make()(#))\n", 12)
    + "    def test_workers(self):\n        $launch($make())\n\n"
    + _RUN_TESTS,
    "inherited test": """\
import unittest

class Shared:
    def test_workers(self):
        $launch(self.job())

class First(Shared, unittest.TestCase):
    def job(self):
        return abs

class Second(Shared, unittest.TestCase):
    def job(self):
        return $make()

"""
    + _RUN_TESTS,
}
GUARDS = {
    "plain": "if __name__ == '__main__':\n    main()\n",
    "reversed": "if '__main__' == __name__:\n    raise SystemExit(main())\n",
    "flag": "IS_SCRIPT = __name__ == '__main__'\nif IS_SCRIPT:\n    main()\n",
    "function": "def start():\n    if __name__ != '__main__':\n        return\n    main()\n\nstart()\n",
}
NO_GUARDS = {
    "missing": "main()\n",
    "always true": "if __name__:\n    main()\n",
}
# Each is an import, and how the imported function is then written.
IMPORTS = [
    ("from {module} import {name}", "{name}"),
    ("import {module}", "{module}.{name}"),
    ("from {module} import *", "{name}"),
    ("from {module} import {name} as imported_{name}", "imported_{name}"),
]


class Recipe(NamedTuple):
    """Keys of the tables above. The defaults are the simplest program."""

    hazard: str = "lambda"
    is_harmless: bool = False
    routes: tuple[str, ...] = ()
    boundary: str = "process"
    supply: str = "argument"
    relays: tuple[str, ...] = ()
    entry: str = "function"
    guard: str = "plain"


class Program(NamedTuple):
    files: dict[str, str]
    code: str | None
    """That of the one finding in `main.py`. None if the program works under spawn."""
    recipe: Recipe


class _Piece(NamedTuple):
    name: str
    file: str


class _Writer:
    """Puts pieces into files. No file imports `main.py`, so whatever uses a piece of that file stands there too."""

    def __init__(self, layout, spread):
        self.files = {}
        self._layout, self._spread = layout, spread
        self._count = 0

    def add(self, template, uses, in_main=False):
        self._count += 1
        uses = {key: piece for key, piece in uses.items() if f"${key}" in template}
        in_main = in_main or any(piece.file == "main" for piece in uses.values())
        file = "main" if in_main or self._layout.random() >= self._spread else f"part{self._count}"
        names, imports = {"this": f"piece{self._count}", "n": self._count}, ""
        for key, piece in uses.items():
            names[key] = piece.name
            if piece.file != file:
                forms = self._layout.choice(IMPORTS)
                statement, names[key] = (form.format(module=piece.file, name=piece.name) for form in forms)
                imports += statement + "\n"
        text = imports + Template(template).substitute(names) + "\n"
        self.files[f"{file}.py"] = self.files.get(f"{file}.py", "") + text
        return _Piece(names["this"], file)


def generate(seed, spread=0.8):
    """`spread` is the chance that a piece gets a file of its own. It changes nothing else of the program."""
    return build(choose(seed), seed, spread)


def choose(seed):
    chance = random.Random(seed)
    fault = chance.choices(["hazard", "guard", None], [6, 1, 3])[0]
    # Without a guard, a worker would look for the tests in `__main__`, find none and exit.
    entries = [name for name, text in ENTRIES.items() if fault != "guard" or _RUN_TESTS not in text]
    return Recipe(
        hazard=chance.choice(list(HAZARDS)),
        is_harmless=fault != "hazard",
        routes=tuple(chance.choices(list(ROUTES), k=chance.randint(0, 2))),
        boundary=chance.choice(list(BOUNDARIES)),
        supply=chance.choice(list(SUPPLIES)),
        relays=tuple(chance.choices(list(RELAYS), k=chance.randint(0, 2))),
        entry=chance.choice(entries),
        guard=chance.choice(list(NO_GUARDS if fault == "guard" else GUARDS)),
    )


def build(recipe, seed=0, spread=0.8):
    """The seed decides which file holds each piece, and how it is imported."""
    writer, hazard = _Writer(random.Random(f"layout {seed}"), spread), HAZARDS[recipe.hazard]
    make = writer.add(hazard.template.replace("$choice", hazard.harmless if recipe.is_harmless else hazard.broken), {})
    for route in recipe.routes:
        make = writer.add(ROUTES[route], {"inner": make})

    backend, start = BOUNDARIES[recipe.boundary]
    supply = _BACKENDS + (_WORKER if backend == "Worker$n" else "") + SUPPLIES[recipe.supply]
    launch = writer.add(supply.replace("$backend", backend), {"inner": writer.add(_REPORT + start, {})})
    for relay in recipe.relays:
        uses = {"launch": launch}
        for template in RELAYS[relay]:
            uses["inner"] = writer.add(template, uses)
        launch = uses["inner"]

    guard = (GUARDS | NO_GUARDS)[recipe.guard]
    writer.add(f"{ENTRIES[recipe.entry]}\n{guard}", {"make": make, "launch": launch}, in_main=True)
    code = "SPN102" if recipe.guard in NO_GUARDS else None if recipe.is_harmless else hazard.code
    return Program(writer.files, code, recipe)
