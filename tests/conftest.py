import os
import sys
from pathlib import Path

# Users get SPN001 for an internal error; tests get the traceback. flake8 subprocesses inherit this.
os.environ["SPAWNSAFE_RAISE"] = "1"

# pytest's importlib mode leaves sys.path alone, and tests import tests.support and scripts.
sys.path.insert(0, str(Path(__file__).parent.parent))
