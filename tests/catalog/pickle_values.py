"""Build the named values of values.toml and pickle them. Prints, as JSON, the error of each pickler for each value.

This is a program of its own because the values start threads and processes, and change how others are pickled.
"""

import importlib
import json
import multiprocessing
import os
import re
import sys
import tomllib
from contextlib import suppress
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import cloudpickle
import dill

FAIL_IN_CHILD = {"torch.Generator"}
ROWS = tomllib.loads(Path(__file__).with_name("values.toml").read_text(encoding="utf-8"))


async def called_in_loop(function):
    return function()


def without_download(dataset_class):
    dataset_class._check_exists = lambda _: True


def modules_in(expression):
    """Each dotted name in the expression, and its prefixes, in case it is a module."""
    names = re.findall(r"(?<![\w.'])[A-Za-z]\w*(?:\.\w+)+", expression)
    return [name.rsplit(".", cut)[0] for name in names for cut in range(name.count("."), 0, -1)]


def build(expression):
    namespace = {"called_in_loop": called_in_loop, "without_download": without_download}
    for module in modules_in(expression):
        with suppress(ImportError):
            importlib.import_module(module)
            namespace[module] = sys.modules[module]
    return eval(expression, namespace)


def error_in_child(value):
    """The last line of a spawned child's traceback, which must stay out of this program's own standard error."""
    process = multiprocessing.get_context("spawn").Process(target=id, args=(value,))
    own = os.dup(2)
    with open("child.err", "wb") as file:
        os.dup2(file.fileno(), 2)
        process.start()
        os.dup2(own, 2)
    process.join()
    return Path("child.err").read_text(encoding="utf-8").splitlines()[-1] if process.exitcode else ""


def error_of(dump, value):
    try:
        dump(value)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


def main(names):
    errors = {}
    for name in names:
        value = build(ROWS[name])
        errors[name] = {
            "pickle": error_in_child(value) if name in FAIL_IN_CHILD else error_of(ForkingPickler.dumps, value),
            "cloudpickle": error_of(cloudpickle.dumps, value),
            "dill": error_of(dill.dumps, value),
        }
    print(json.dumps(errors))


if __name__ == "__main__":
    main(sys.argv[1:])
