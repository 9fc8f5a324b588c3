"""Code outside the project, which does what the catalogue says."""
