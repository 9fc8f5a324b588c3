"""Python's semantics. The constructs call each other, so they import each other as modules, not by name."""
