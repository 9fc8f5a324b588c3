"""Module-level state that a forked worker inherits and a spawned one does not."""

from __future__ import annotations

from .rule import Rule

PARENT_ONLY_GLOBAL = Rule(
    code="SPN401",
    name="parent-only-global",
    flags="A global or class attribute that a worker reads and that only the parent has set or changed.",
    why="A spawned worker imports every module afresh. It sees what module-level code sets, and nothing that the "
    "parent did afterwards or under the main guard. Where there is a default, it computes with that and no "
    "error is raised.",
    hint="pass the value as an argument, or set it in each worker with initializer=",
    errors=("NameError: name 'args' is not defined", "AttributeError: 'NoneType' object has no attribute 'get'"),
    silence="The workers are meant to use the default.",
    autofix="None: passing the value changes signatures that other code may call.",
)
DUPLICATED_PRIMITIVE = Rule(
    code="SPN402",
    name="duplicated-primitive",
    flags="A module-level lock, queue, shared value or temporary path that a worker uses.",
    why="Each spawned worker makes its own when it imports the module. The lock then excludes nobody, the queue "
    "leads nowhere and the folder is another one, all with no error.",
    hint="create it in the parent and pass it, in Process(args=...) or with initializer= and initargs=",
    errors=(),
    silence="Each process is meant to have its own.",
    autofix="None: passing the value changes signatures that other code may call.",
)
RULES = (PARENT_ONLY_GLOBAL, DUPLICATED_PRIMITIVE)
