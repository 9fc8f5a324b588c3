"""A last check of any rewrite, by Python's own rules of scope: no variable may be left behind."""

from __future__ import annotations

import builtins
import symtable
import warnings


def newly_unbound(old: str, new: str) -> set[str]:
    """The names that the old text binds somewhere, and that only the new one looks for in vain among its globals."""
    before, after = _symbols(old), _symbols(new)
    return (_unbound(after) - _unbound(before)) & {symbol.get_name() for symbol in before if symbol.is_local()}


def _symbols(text: str) -> list[symtable.Symbol]:
    with warnings.catch_warnings(action="ignore"):
        tables = [symtable.symtable(text, "rewritten", "exec")]
    for table in tables:
        tables += table.get_children()
    return [symbol for table in tables for symbol in table.get_symbols()]


def _unbound(symbols: list[symtable.Symbol]) -> set[str]:
    found = [symbol for symbol in symbols if symbol.is_global()]
    bound = {symbol.get_name() for symbol in found if symbol.is_assigned() or symbol.is_imported()}
    return {symbol.get_name() for symbol in found} - bound - set(dir(builtins))
