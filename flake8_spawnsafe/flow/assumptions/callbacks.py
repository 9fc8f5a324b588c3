"""Guesses at which of a program's functions unknown code calls, and when."""

from __future__ import annotations

import ast
import re

from ...syntax import dotted, last_name

_SERVES = re.compile(r"run(_app|_polling|_server|_simple|_wsgi_app)?|serve|(infinity_)?polling")
_MAIN_LOOPS = frozenset({"MainLoop", "exec", "exec_", "launch", "mainloop"})
_RUNNERS = re.compile(
    r"Fire|agg(regate)?|(progress_)?apply(_along_axis|map)?|map|pipe|runcall|subn?|transform"
    r"|basinhopping|brentq|curve_fit|fmin\w*|fsolve|least_?sq(uares)?|\w*m(ax|in)imize\w*|newton|optimize|root"
    r"|odeint|quad|solve_ivp"
)
_QUALIFIED_RUNNERS = frozenset(
    {"anyio.run", "curses.wrapper", "timeit.repeat", "timeit.timeit", "trio.run", "typer.run", "wandb.agent"}
)
"""Their last names say too little: Ray's `run` calls the function in a process with another main module."""


def is_a_handler(function: ast.AST, call: ast.Call) -> bool:
    """A function under a decorator such as `@app.route` is called during one such as `app.run()` or `serve(app)`."""
    if not _SERVES.fullmatch(last_name(call.func)):
        return False
    decorators = (getattr(node, "func", node) for node in getattr(function, "decorator_list", ()))
    owners = {dotted(node.value) for node in decorators if isinstance(node, ast.Attribute)} - {""}
    return any(dotted(part) in owners for part in (getattr(call.func, "value", call), *call.args))


def is_a_main_loop(call: ast.Call) -> bool:
    """A call such as `root.mainloop()` or `app.exec()` calls the functions that the script has given away before."""
    return isinstance(call.func, ast.Attribute) and call.func.attr in _MAIN_LOOPS and not call.args


def runs_what_it_gets(call: ast.Call) -> bool:
    """A call such as `frame.apply(f)` or `minimize(f, start)` calls the function at once, and in this process."""
    return _RUNNERS.fullmatch(last_name(call.func)) is not None or dotted(call.func) in _QUALIFIED_RUNNERS
