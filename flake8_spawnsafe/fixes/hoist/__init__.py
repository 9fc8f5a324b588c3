"""Moving a function or class to module level, where pickle finds it by name."""
