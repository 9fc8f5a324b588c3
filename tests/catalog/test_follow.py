"""`--spawnsafe-follow`: reading an installed package in the place of catalogue entries."""

import importlib.util
import subprocess
import sys

import pytest

from flake8_spawnsafe import catalog
from flake8_spawnsafe.analysis import Run
from flake8_spawnsafe.catalog.library_file import LibraryFile
from flake8_spawnsafe.settings import Settings
from tests.support.command import write

TELLS_OF_IMPORT = "import pathlib\npathlib.Path('imported').touch()\n"
STORE = f"""{TELLS_OF_IMPORT}\
import sqlite3

class Store:
    def __init__(self):
        self.connection = sqlite3.connect("db")
"""
SCRIPT = """\
from multiprocessing import Process

from acme.store import Store

def main():
    Process(target=print, args=(Store(),)).start()
"""
# As setuptools writes it, where the source folder cannot simply be put on the path.
FINDER = """\
import sys
from importlib.util import spec_from_file_location

class _EditableFinder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return spec_from_file_location(name, {location!r}) if name == "acme" else None

sys.meta_path.append(_EditableFinder)
"""
FLAKE8 = "import site, sys; site.addsitedir(sys.argv.pop(1)); from flake8.main.cli import main; main()"


def install(kind, folder):
    home = "checkout" if kind.startswith("editable") else "site"
    files = {f"{home}/acme/store.py": STORE}
    if kind != "namespace":
        files[f"{home}/acme/__init__.py"] = TELLS_OF_IMPORT
    if kind == "editable by path":
        files["site/acme.pth"] = f"{folder / home}\n"
    if kind == "editable by finder":
        files["site/acme.pth"] = "import acme_finder\n"
        files["site/acme_finder.py"] = FINDER.format(location=str(folder / home / "acme" / "__init__.py"))
    write(folder, files)


def flake8(folder, *options):
    write(folder / "project", {"main.py": SCRIPT})
    command = [sys.executable, "-c", FLAKE8, str(folder / "installed" / "site"), "--select=SPN", *options, "main.py"]
    done = subprocess.run(command, cwd=folder / "project", capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.splitlines()


@pytest.mark.parametrize("kind", ["plain", "editable by path", "editable by finder", "namespace"])
def test_package_is_read_and_never_imported(kind, tmp_path):
    install(kind, tmp_path / "installed")

    (finding,) = flake8(tmp_path, "--spawnsafe-follow=acme")

    assert finding.startswith("main.py:6:")
    assert "SPN302 SQLite connection in Store.connection" in finding
    assert "acme/store.py:7" in finding
    assert not (tmp_path / "project" / "imported").exists()


@pytest.mark.parametrize("options", [[], ["--spawnsafe-follow=not_installed"]])
def test_package_that_is_not_named_is_not_read(options, tmp_path):
    install("plain", tmp_path / "installed")
    assert flake8(tmp_path, *options) == []


@pytest.mark.running
@pytest.mark.skipif(importlib.util.find_spec("torchvision") is None, reason="needs torchvision")
def test_real_torchvision_shows_its_lmdb_environment_without_the_lsun_entries(bundled_files, tmp_path, monkeypatch):
    torchvision = LibraryFile(bundled_files["torchvision"].path)
    del torchvision.tables["torchvision.datasets.LSUN"], torchvision.tables["torchvision.datasets.LSUNClass"]
    monkeypatch.setattr(catalog, "_bundled", {**bundled_files, "torchvision": torchvision}.__getitem__)
    write(tmp_path, {})
    script = """\
from torch.utils.data import DataLoader
from torchvision import datasets

def main():
    return DataLoader(datasets.LSUN("root", classes=["bedroom_train"]), num_workers=2)
"""

    def check(*followed):
        return Run(Settings(follow=followed)).check(str(tmp_path / "main.py"), script)

    assert check() == []
    (finding,) = check("torchvision")
    assert finding.code == "SPN301"
    assert "torchvision/datasets/lsun.py:" in finding.message
