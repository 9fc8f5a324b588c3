"""Finds Python code that works under fork and breaks under spawn or forkserver."""

__version__ = "0.1.0"
