"""`spawnsafe run`: the only code that executes user code.

`supervisor`, `program` and `explanation` run in the command's process. The other modules are loaded into the user's
processes by `startup/sitecustomize.py`, so they import only each other and the standard library.
"""
