"""From fact files to a snapshot.

In come a dump and the names of its units; out goes a `Snapshot`, with one node for each moniker. Read `loader.py`
first.
"""
