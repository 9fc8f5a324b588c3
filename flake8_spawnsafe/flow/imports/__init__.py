"""Imports: lazy modules, and what importing them does besides binding names."""
