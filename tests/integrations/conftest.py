import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def commit():
    def commit_all(folder):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-verify", "--message=test"]):
            subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)

    return commit_all


@pytest.fixture
def repository(tmp_path, commit):
    """The package as a git repository of its own, with the changes that are not committed here yet."""
    copy = tmp_path / "flake8-spawnsafe"
    shutil.copytree(ROOT / "flake8_spawnsafe", copy / "flake8_spawnsafe", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, copy)
    commit(copy)
    return copy
