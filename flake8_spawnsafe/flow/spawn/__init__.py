"""What starting a worker does, and what the worker then lacks."""
