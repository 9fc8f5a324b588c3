"""Reading a file's `ast`, and the project around it."""
