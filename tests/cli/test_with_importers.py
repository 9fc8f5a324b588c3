import os

import pytest

from flake8_spawnsafe.checking.importers import importers_of
from flake8_spawnsafe.settings import Settings
from tests.support.command import DATASET, LAMBDA, SCRIPT, notebook, reported, spawnsafe, write


def importers(name):
    return [os.path.basename(path) for path in importers_of([os.path.realpath(name)], Settings())]


def test_only_findings_that_pass_through_the_file_are_added():
    write(".", {"dataset.py": DATASET, "train.py": SCRIPT, "job.py": f"import dataset\n{LAMBDA}", "apart.py": LAMBDA})
    assert reported("--proven-only", "dataset.py") == []
    [place] = reported("--proven-only", "--with-importers", "dataset.py")
    assert place.startswith("train.py:7:")
    assert "(3 files checked)" in spawnsafe("check", "--with-importers", "dataset.py").stdout


def test_through_a_package_and_to_a_notebook_but_not_to_excluded_files():
    files = {"dataset/__init__.py": "from .store import *\n", "dataset/store.py": DATASET, "old/train.py": SCRIPT}
    write(".", {**files, "n.ipynb": notebook(SCRIPT)})
    [place] = reported("--proven-only", "--with-importers", "--exclude=old", "dataset/store.py")
    assert place.startswith("n.ipynb:cell 1:7:")


@pytest.mark.parametrize(
    "statement",
    [
        "import os, pkg.data.store as s",
        "from pkg.data import (  # (both)\n    other as o,\n    store,\n)",
        "from pkg.data \\\n    import other, \\\n    store",
        "def f():\n    from .data.store import X",
        "try: x = 1; from .data import store\nexcept ImportError: pass",
        "from ..pkg.data.store import*",
        "import store",  # As it may be for a script that puts the folder on the path.
        "importlib.import_module('pkg.data.' + name)",
        "from . data . store import X",
        "# Taken from there\nimport pkg.data.store",
        "build('pkg.data.store:Store')",
    ],
)
def test_ways_to_import(statement):
    write(".", {"pkg/data/store.py": "", "pkg/user.py": statement})
    assert importers("pkg/data/store.py") == ["user.py"]


def test_a_package_is_imported_with_its_modules():
    files = {"a.py": "from pkg.b import x", "pkg/c.py": "from . import x", "pkg/sub/d.py": "from .. import x"}
    write(".", {"pkg/__init__.py": "", "pkg/b.py": "", **files})
    assert importers("pkg/__init__.py") == ["a.py", "c.py", "d.py"]


def test_a_config_file_leads_to_those_who_may_read_it():
    configs = {"conf/data/a.yaml": "_target_: store.Store\n", "b.json": '{"class": "store.Store"}', "c.json": "{}"}
    readers = {"a.py": "import hydra", "b.py": "open('./b.json')", "c.py": "open('c.json')"}
    write(".", {"store.py": "", **configs, **readers})
    assert importers("store.py") == ["a.py", "b.py"]


def test_a_namesake_is_not_imported():
    write(".", {f"{folder}/{name}": "import utils" for folder in "ab" for name in ("utils.py", f"{folder}_main.py")})
    assert importers("a/utils.py") == ["a_main.py"]


PACKAGE = {
    "pkg/__init__.py": "from .store import Store as Shop\nfrom .sizes import SIZE\n__all__ = ['Shop', 'SIZE']\n",
    "pkg/sizes.py": "SIZE = 1\n",
    "by_name.py": "from pkg import Shop",
    "by_module.py": "import pkg",
    "by_star.py": "from pkg import *",
    "other_name.py": "from pkg import SIZE",
    "other_module.py": "from pkg.sizes import SIZE",
}


def test_those_who_take_other_names_from_the_package_are_left_out():
    store = "import dataclasses, logging\nlog = logging.getLogger()\n@dataclasses.dataclass\nclass Store(Base): ...\n"
    write(".", {**PACKAGE, "pkg/store.py": store})
    assert importers("pkg/store.py") == ["by_module.py", "by_name.py", "by_star.py", "__init__.py"]


@pytest.mark.parametrize(
    "files",
    [
        {"pkg/store.py": "@STORES.register\nclass Store: ..."},
        {"pkg/store.py": "class Store: ...\nSTORES['a'] = Store"},
        {"pkg/store.py": "class Store: ...\nif True:\n    a = register(Store)"},
        {"pkg/store.py": "class Store(Base): ...", "pkg/sizes.py": "SIZE = Base.__subclasses__"},
        {"pkg/store.py": "class Store: ...", "pkg/__init__.py": "from .store import Store\ndef SIZE(): return Store"},
    ],
)
def test_unless_they_may_get_at_it_with_no_name(files):
    write(".", {**PACKAGE, **files})
    assert {"other_name.py", "other_module.py"} < set(importers("pkg/store.py"))


def test_names_are_followed_through_several_packages():
    files = {
        "__init__.py": "from .inner import *",
        "inner/__init__.py": "from .store import *",
        "inner/store.py": "A = 1",
    }
    write(".", {f"pkg/{name}": text for name, text in files.items()})
    write(".", {"a.py": "from pkg import A", "b.py": "from pkg import B"})
    assert importers("pkg/inner/store.py") == ["a.py", "__init__.py", "__init__.py"]
