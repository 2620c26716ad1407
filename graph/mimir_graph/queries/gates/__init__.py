"""The ways in which a path can pass a rule's gate, each in a module named after its key.

In: a snapshot, and the nodes that a rule names (`matched.py`). Out: the functions and sites behind which no path needs
to be followed (`passes.py`). `paths.py` cuts those out of the graph and searches the rest. Read `../check.py` first.
"""
