"""uv workspaces, whose members import one another as if they were installed."""

from __future__ import annotations

import os

from ..settings import folders_up_to_top, text_of, toml_value
from .roots import is_within, project_root


def workspace_folders(folder: str) -> list[str]:
    """The root of the workspace around `folder`, then its members. Empty outside one."""
    for above in folders_up_to_top(folder):
        workspace = toml_value(text_of(os.path.join(above, "pyproject.toml")), "tool", "uv", "workspace")
        if isinstance(workspace, dict):
            members = _matching(above, workspace.get("members")) - _matching(above, workspace.get("exclude"))
            return [above, *sorted(members - {above})]
    return []


def outermost_root(folder: str) -> str:
    """The project's root or its workspace's, which differ only outside a repository or below its top."""
    return min([project_root(folder), *workspace_folders(folder)[:1]], key=len)


def workspace_roots(folder: str) -> tuple[str, ...]:
    """Where a file in `folder` finds the members' packages. Its own member comes first, as several may have `utils`."""
    members = workspace_folders(folder)
    own = [member for member in reversed(members) if is_within(folder, member)][:1]
    sources = [os.path.join(member, "src") for member in (*own, *members)]
    return tuple(dict.fromkeys([*own, *(path if os.path.isdir(path) else os.path.dirname(path) for path in sources)]))


def _matching(root: str, patterns: object) -> set[str]:
    import glob

    written = map(str, patterns) if isinstance(patterns, list) else ()
    paths = (
        os.path.join(root, name) for pattern in written for name in glob.glob(pattern, root_dir=root, recursive=True)
    )
    return {os.path.realpath(path) for path in paths if os.path.isfile(os.path.join(path, "pyproject.toml"))}
