"""Every guess that the analysis makes where the values do not decide. `docs/limits.md` has a line for each."""

from . import branches, callbacks, forking, losses, objects, reruns, testing, workers

__all__ = ["branches", "callbacks", "forking", "losses", "objects", "reruns", "testing", "workers"]
