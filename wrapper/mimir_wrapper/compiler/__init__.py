"""Parsers for all that rustc prints, and for source files. Whatever differs between compiler releases lives here.

In comes text: MIR dumps, expanded crates, source. Out go typed values whose names are not yet resolved. Read `mir.py`
first. `passes.py` runs rustc again to have it print more.
"""
