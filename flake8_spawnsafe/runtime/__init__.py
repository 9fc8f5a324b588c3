"""`spawnsafe run`: the only code that executes user code.

The modules here run in the command's process. `startup` puts `observer` into each of the program's.
"""
