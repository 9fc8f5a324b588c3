"""The part of `spawnsafe run` that lives in the user's processes.

Those may be of another environment, so it keeps to Python 3.9 and imports only itself and the standard library.
"""
