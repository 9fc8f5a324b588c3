import os
import sys
from pathlib import Path

import pytest

# Users get SPN001 for an internal error; tests get the traceback. flake8 subprocesses inherit this.
os.environ["SPAWNSAFE_RAISE"] = "1"

# pytest's importlib mode leaves sys.path alone, and tests import tests.support and scripts.
sys.path.insert(0, str(Path(__file__).parent.parent))


@pytest.fixture(autouse=True)
def as_in_a_large_project(request, monkeypatch):
    """Every program here is small, so the engine's own tests would otherwise hardly ever skip a call."""
    if request.path.parent.name in ("flow", "index"):
        monkeypatch.setattr("flake8_spawnsafe.limits.SMALL_PROGRAM_CHARACTERS", 0)
