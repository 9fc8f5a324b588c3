"""Giving workers a global that only the parent has set."""
