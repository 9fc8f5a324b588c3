"""The output formats. Each is a module whose `render` turns a `Report` into text."""
