"""Code that goes wrong because each worker runs the main module, and what it imports, again."""

from __future__ import annotations

from .rule import Rule

_GUARD = '`if __name__ == "__main__":`'
_BOOTSTRAPPING = (
    "RuntimeError: An attempt has been made to start a new process before the current process "
    "has finished its bootstrapping phase."
)
_AUTOFIX = (
    "Unsafe: puts the script's work under a main guard. Imports, definitions and whatever the workers read stay "
    "above it. Another module that imports this one no longer gets that work done."
)

LOADER_AT_IMPORT = Rule(
    code="SPN101",
    name="loader-at-import",
    flags="A data loader whose workers start while the module is being imported.",
    why="A spawned worker begins by running the main module again. If that reaches the loop over the loader, the "
    "worker tries to start workers of its own, and Python stops it. Building a torch loader is harmless; "
    "iterating it starts the workers.",
    hint=f"move the script's work under {_GUARD}",
    errors=(
        _BOOTSTRAPPING,
        "RuntimeError: DataLoader worker (pid(s) 1234) exited unexpectedly",
        "BrokenPipeError: [Errno 32] Broken pipe",
    ),
    silence="The file is never run or imported by Python itself, as with cells that an editor sends to a kernel.",
    autofix=_AUTOFIX,
)
PROCESS_AT_IMPORT = Rule(
    code="SPN102",
    name="process-at-import",
    flags="A process, pool, executor or manager that starts while the module is being imported.",
    why="A spawned worker begins by running the main module again. If that reaches the start, the worker dies; a "
    "`Pool` replaces it for ever. `freeze_support()`, a test of `parent_process()` and an early `sys.exit()` "
    "are not guards.",
    hint=f"move the script's work under {_GUARD}",
    errors=(
        _BOOTSTRAPPING,
        "concurrent.futures.process.BrokenProcessPool: A process in the process pool was terminated abruptly",
        "EOFError",
    ),
    silence="The module is only ever imported from under the guard of a script, and no worker needs anything in it.",
    autofix=_AUTOFIX,
)
START_METHOD_AT_IMPORT = Rule(
    code="SPN103",
    name="start-method-at-import",
    flags="A call of `set_start_method` that raises where fork is not the default.",
    why="The start method can be set once in a process. A spawned worker has it set before it runs the main module "
    "again, so a call at module level raises there. `get_start_method()` also sets it, unless it is given "
    "`allow_none=True`.",
    hint=f"move the call under {_GUARD}, or use `get_context`",
    errors=("RuntimeError: context has already been set",),
    silence="No worker ever imports the module.",
    autofix=_AUTOFIX,
)
SIDE_EFFECT_AT_IMPORT = Rule(
    code="SPN104",
    name="side-effect-at-import",
    flags="A script that starts workers and, at import, truncates a file, deletes a tree, prompts or opens a run.",
    why="Every spawned worker runs the module-level code of the script, and of what it imports, again. The log is "
    "emptied, the results are deleted or the prompt comes back, usually with no error.",
    hint=f"move it into a function that is called under {_GUARD}",
    errors=("FileExistsError: [Errno 17] File exists", "EOFError: EOF when reading a line"),
    silence="Doing it once more in each worker is harmless, as with a scratch file that nothing reads.",
    autofix=_AUTOFIX,
)
RULES = (LOADER_AT_IMPORT, PROCESS_AT_IMPORT, START_METHOD_AT_IMPORT, SIDE_EFFECT_AT_IMPORT)
