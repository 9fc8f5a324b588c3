"""Carrying out edits with libcst, which keeps comments and layout."""
