"""What the rewrites need to know about the code, worked out from its `ast`."""
