"""What one dispatch leaves for the next, in the manner of rustc's incremental cache.

All of it is arrays of numbers, so it can rest in a file and takes no memory between saves. Read `query_cache.py` first.
"""
