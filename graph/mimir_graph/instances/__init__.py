"""Reach: what can run when one function, the *root*, does.

In: a snapshot, with the goals and instances that dispatch found. Out: the graph of instances, and where each root
starts in it. Read `graph.py` first. `queries/support/forward.py` and `backward.py` search it.
"""
