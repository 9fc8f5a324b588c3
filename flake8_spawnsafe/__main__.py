"""`python -m flake8_spawnsafe` is the `spawnsafe` command."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the working directory first on the path, where a user's `json.py` would be run in place of Python's.
    if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]

    from .cli.main import main

    sys.exit(main())
