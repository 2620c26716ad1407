"""Collecting the items of a crate, with their signatures, bounds and impl headers.

In comes a crate as rustc prints it after macro expansion; out go its definitions and their declaration records. Read
`definitions.py` first, then `declarations.py`. `crate_graph.py` does the same for the crates that a unit depends on.
"""
