"""The abstract interpreter. Only `entries.explore` and `facts` are used from outside."""
