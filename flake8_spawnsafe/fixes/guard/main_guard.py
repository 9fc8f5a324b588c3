"""A script's work goes under `if __name__ == "__main__":`.

Run as a script, it does everything in the old order. A statement goes up past the work only if neither can tell;
where one has to stay in the middle, the work gets a guard on each side of it.
"""

from __future__ import annotations

import ast
import os
import re
import sys
from itertools import groupby

from ...project.roots import is_package
from ...rules.lost_state import INTO_THE_GUARD
from ...syntax import is_main_guard
from ..plans import Declined, Edit, Insert, Plan, Remove, Replace, kept
from ..tree.imports import is_star_import, joining_the_others, leading_imports, package_of
from ..tree.syntax import Definition, Import, find
from ..tree.workspace import Cause
from .importers import require_never_imported
from .ordering import rising
from .partition import Partition
from .script import Script, TopStatement

_EARLY_EXIT = re.compile(r"if __name__ != '__main__':\s+(sys\.exit\(0?\)|exit\(0?\)|raise SystemExit(\(0?\))?)")
_FALSE_GUARD = re.compile(r"(\w+\.)*(parent_process\(\) is None|current_process\(\)\.name == 'MainProcess')")
_MOST_NAMED = 6


def plan_for_a_line_outside(cause: Cause) -> Plan | None:
    """No initializer comes early enough for a name that the worker's import reads."""
    return plan(cause) if cause.finding.hint.startswith(INTO_THE_GUARD) else None


def plan(cause: Cause) -> Plan:
    module = cause.module
    require_never_imported(cause)
    script = Script(cause.workspace, module)
    culprits = _culprits(cause, script)
    _require_script(script, culprits[0])
    _require_no_lazy_use(script)
    partition = Partition(cause, script, culprits)
    work = partition.work
    repeats = _repeats(script, partition.staying)
    test = f"__name__ == {module.quoted('__main__')}"
    steps = script.steps[min(step.index for step in work) : max(step.index for step in work) + 1]
    after = script.steps[steps[-1].index + 1 :]
    guard = next((step for step in after if is_main_guard(step.first)), None)
    if guard:
        steps += after[: after.index(guard)]

    match steps:
        case [TopStatement(statements=[ast.If(orelse=[]) as only])] if _FALSE_GUARD.fullmatch(ast.unparse(only.test)):
            return Plan(f"replaced the test with a main guard{repeats}", [Replace(only.test, test)])

    risen, rest = rising(script, steps, work)
    work |= partition.optional.intersection(rest)
    edits: list[Edit] = [Remove(step.first) for step in steps]
    rest = [step for step in rest if not _EARLY_EXIT.fullmatch(ast.unparse(step.first))]
    runs = [(is_work, list(run)) for is_work, run in groupby(rest, work.__contains__)]
    if guard and isinstance(guard.first, ast.If) and rest and rest[-1] in work:
        edits.append(Insert(guard.first.body[0], _lines(runs.pop()[1]) + "\n"))
    above = script.steps[steps[0].index - 1].first if steps[0].index else None
    if above and is_main_guard(above) and not (above.orelse or risen) and runs and runs[0][0]:
        edits.append(Insert(above.body[-1], _lines(runs.pop(0)[1]), after=True))
    for step in list(risen):
        if isinstance(step.first, Import) and _can_go_to_the_top(script, step):
            edits.append(joining_the_others(module, step.first))
            risen.remove(step)
    code = _lines(risen)
    for is_work, run in runs:
        code += f"\nif {test}:\n{_lines(run, '    ')}\n" if is_work else _lines(run)
    if code:
        edits.append(Insert(steps[0].first, code))
    return Plan(f"put the script's work under a main guard{repeats}", edits)


def _require_no_lazy_use(script: Script) -> None:
    """The first use runs the import, so to move or guard it would change when that runs, and in which processes."""
    module = script.module
    for binding in filter(module.is_lazy, find(module.tree, ast.alias)):
        if (variable := module.variable(binding)).reads:
            raise Declined(f"`{variable.name}` is imported lazily, and a guard may change when that import runs")


def _lines(steps: list[TopStatement], indent: str = "") -> str:
    return "".join(f"{indent}{kept(step.first)}\n" for step in steps)


def _repeats(script: Script, staying: set[TopStatement]) -> str:
    """The statements outside the guard that do more than declare, by what they set or call."""
    labels = []
    for step in script.steps:
        calls = [node for node in step.own_nodes if isinstance(node, ast.Call)]
        is_constant = step.is_inert and (not calls or isinstance(step.first, Definition))
        if step in staying and not is_constant and not step.only_imports:
            names = sorted(variable.name for variable in step.binds if variable.scope is script.module.tree)
            subject = calls[0].func if calls and not names else getattr(step.first, "targets", [step.first])[0]
            labels.append(
                f"{names[0]} = ..." if names else ast.unparse(subject).partition("\n")[0] + "(...)" * bool(calls)
            )
    named = [f"`{label}`" for label in dict.fromkeys(labels)]
    rest = [f"{len(named) - _MOST_NAMED} more"] if len(named) > _MOST_NAMED else []
    return f"; each worker repeats {', '.join(named[:_MOST_NAMED] + rest)}" if named else ""


def _culprits(cause: Cause, script: Script) -> list[TopStatement]:
    """The unguarded statements that run the cause."""
    if culprits := [step for step in script.steps if cause.node in step.nodes and not is_main_guard(step.first)]:
        return culprits
    raise Declined("the call does not run as the module is imported, so a guard would change nothing")


def _require_script(script: Script, culprit: TopStatement) -> None:
    later = (step for step in script.steps[culprit.index + 1 :] if not step.is_inert)
    is_an_offer = isinstance(culprit.first, ast.Assign | ast.AnnAssign) and not any(
        step.reads & culprit.binds for step in later
    )
    if is_an_offer and is_package(os.path.dirname(script.module.path)):
        raise Declined("this module is part of a package, and its importers may need what the statement sets")
    if any(variable.name == "__name__" for step in script.steps for variable in step.binds):
        raise Declined("the module assigns to __name__")


def _can_go_to_the_top(script: Script, step: TopStatement) -> bool:
    """Its package is loaded there already, and its names mean nothing else on the way."""
    assert isinstance(step.first, Import)
    loaded = {*sys.stdlib_module_names, *map(package_of, leading_imports(script.module))}
    others = script.steps[: step.index]
    is_contested = any(is_star_import(other.first) or step.binds & (other.binds | other.reads) for other in others)
    return len(step.statements) == 1 and package_of(step.first) in loaded and not is_contested
