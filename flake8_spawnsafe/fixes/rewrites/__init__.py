"""One rewrite in each file: `plan(site)` gives a plan, None for code of another shape, or raises Declined."""
