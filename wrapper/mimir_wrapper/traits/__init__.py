"""Trait selection, which extraction and dispatch share: which impl a bound picks, and what an associated type is.

In come declarations, looked up through `catalog.py`, and a bound; out go the impls that fit. Read `solver.py` first.
`obligation.py` defines what a site leaves for dispatch to solve, and `lang/` holds the declarations of std.
"""
