"""The abstract interpreter. Only `exploration.explore` and `facts` are used from outside."""
