"""The files of a project: where they are, what they import and which are worth interpreting."""
