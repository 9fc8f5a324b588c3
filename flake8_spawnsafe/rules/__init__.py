"""The rules: one module for each family, holding its records and the visitor that turns facts into findings."""

from __future__ import annotations

from . import by_name, fork_only, import_time, lost_set_up, lost_state, not_analysed, unpicklable
from .rule import Rule

FAMILIES = (not_analysed, import_time, by_name, unpicklable, lost_state, lost_set_up, fork_only)

RULES: dict[str, Rule] = {rule.code: rule for family in FAMILIES for rule in family.RULES}
