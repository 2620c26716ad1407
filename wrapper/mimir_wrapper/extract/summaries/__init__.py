"""What the generic functions of a library really do with the types that they are given.

In: the MIR of a crate outside the workspace. Out: a symbols table of `Summary` records, which dispatch reads beside
that crate's declarations. Read `bodies.py` first. `dependencies.py` says which crates get one, and caches it.
"""
