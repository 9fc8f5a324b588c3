"""A local or guarded class that captures nothing moves to module level."""

from __future__ import annotations

import ast

from ..plans import Plan, kept
from ..reading.captures import moving_edits, moving_with
from ..reading.workspace import Site
from .move_function import require_a_better_place


def plan(site: Site) -> Plan | None:
    node = site.node
    if not isinstance(node, ast.ClassDef):
        return None
    require_a_better_place(site)
    edits = moving_edits(site.module, node, [*moving_with(site, node), node], kept(node))
    return Plan(f"moved {node.name} to module level", edits)
