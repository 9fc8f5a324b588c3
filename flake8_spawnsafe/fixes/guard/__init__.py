"""Putting a script's work under a main guard."""
