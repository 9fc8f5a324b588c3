"""`spawnsafe fix`.

A rewrite (`guard/`, `hoist/`, `holders/`, `state/`) reads the `ast` (`tree/`) and answers with a plan, or with its
reason for declining. That is all that `check` needs to mark a finding. Only `editing/` imports libcst, to carry a plan
out.
"""

from .planner import fixable
from .plans import Safety

__all__ = ["Safety", "fixable"]
