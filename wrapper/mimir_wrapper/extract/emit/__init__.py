"""Writing a unit's fact files.

In come its definitions, their places and the facts of its functions; out go the Arrow tables and the stats. Read
`tables.py` first.
"""
