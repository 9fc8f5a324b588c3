from pathlib import Path

import pytest

from flake8_spawnsafe import catalog
from flake8_spawnsafe.catalog.library_file import LibraryFile


@pytest.fixture(scope="session")
def bundled_files():
    paths = sorted(Path(catalog.__file__).with_name("libraries").glob("*.toml"))
    return {path.stem: LibraryFile(str(path)) for path in paths}


@pytest.fixture(scope="session")
def bundled_entries(bundled_files):
    lookup = catalog.Catalog().entry
    return {name: file.build(name, lookup) for file in bundled_files.values() for name in file.tables}


@pytest.fixture(scope="session")
def manual():
    return (Path(__file__).parents[2] / "docs" / "catalogue.md").read_text(encoding="utf-8")
