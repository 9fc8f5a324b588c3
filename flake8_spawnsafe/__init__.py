"""Finds Python code that works under fork and breaks under spawn or forkserver. The API is `flake8_spawnsafe.api`."""

__version__ = "0.2.0"
