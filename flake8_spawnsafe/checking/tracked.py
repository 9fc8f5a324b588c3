"""Files that git tracks although a pattern matches them, which only git's index can tell."""

from __future__ import annotations

import os

# A repository's own config can name a monitor, which git would run.
_LIST = ("-c", "core.fsmonitor=", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
_SET_FOR_HOOKS = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
"""They may be relative to another folder."""
_SECONDS = 30


def tracked_though_ignored(folder: str) -> list[str]:
    """Those under the folder. Empty without git, or outside a repository."""
    import shutil  # Most checks have no use for these two.
    import subprocess

    git = shutil.which("git")
    if not (git and os.path.isabs(git)):  # Windows also looks in the working directory, which is not to be trusted.
        return []
    environment = {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS}
    try:
        listed = subprocess.check_output(
            [git, *_LIST],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_SECONDS,
        )
        return [os.path.normpath(os.path.join(folder, name)) for name in os.fsdecode(listed).split("\0") if name]
    except (OSError, UnicodeError, subprocess.SubprocessError):
        return []
