"""Finds state that a forked worker would have inherited, and that a spawned one lacks and uses.

The parent sends an outline of its globals (`outlines`), and the worker sets it against its own (`differences`).
A difference counts only if the code reads it (`accesses`): the code that raised an error (`blame`) or, with
`--compare`, any code that runs (`tracing`, `reads`). `causes` then words it, with the line that set it (`writers`).
What no global shows has a module of its own: `log_setup`, `environment`, `library_settings`, `library_registries`.
"""
