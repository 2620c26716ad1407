"""Doing only the work that a save calls for. rustc dumps only the bodies that it builds again.

In come the fresh dumps and the cache from earlier compiles; out go the facts of every function, reused or made anew.
Read `cache.py` first for what is kept, then `grouping.py` and `reuse.py`.
"""
