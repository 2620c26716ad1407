"""Facts that outlive the cache: the lake of commits, graph packages, and the difference of two snapshots.

In comes a dump; out go tables that stay the same when lines shift, and from those a dump again. Read `portable.py`
first, then `lake.py`.
"""
