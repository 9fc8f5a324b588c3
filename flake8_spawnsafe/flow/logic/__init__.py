"""What the tests on a path say about values that are not known, and whether that can all be true at once."""
