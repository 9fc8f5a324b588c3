"""A misspelt name in the allow-lists would only ever decline, and nobody would notice."""

import fnmatch
import importlib.util
import pkgutil
import sys
import tomllib
from pathlib import Path

import pytest

from flake8_spawnsafe.catalog import rewrites

DOCUMENT = tomllib.loads(Path(rewrites.__file__).with_suffix(".toml").read_text(encoding="utf-8"))
NAMES = {
    *(
        f"{module}.{name}"
        for kind in DOCUMENT["names"].values()
        for module, names in kind.items()
        for name in names.split()
    ),
    *(name for handle in DOCUMENT["handle"] for name in handle["names"].split()),
}
TOO_NEW = {"builtins.frozendict", "builtins.sentinel"} if sys.version_info < (3, 15) else set()


@pytest.mark.parametrize("package", sorted({name.partition(".")[0] for name in NAMES}))
def test_every_name_exists(package):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"needs {package}")
    for name in (name for name in NAMES - TOO_NEW if name.startswith(f"{package}.")):
        owner, _, last = name.rpartition(".")
        assert fnmatch.filter(dir(pkgutil.resolve_name(owner)), last), name
