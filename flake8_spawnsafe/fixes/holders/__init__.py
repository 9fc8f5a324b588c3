"""Mending an object that holds something which pickle refuses."""
