"""Measures the time and memory that checking takes. Run `python -m benchmarks --help` in the checkout, on Linux."""
