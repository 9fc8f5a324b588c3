"""What can be said of a project without running anything: which code is relevant, and what binds each name."""
