"""Keeping a snapshot of each Cargo workspace up to date.

In come saves and changes on disk; out go published snapshots and a status. Read `project.py` first: it has the loop.
"""
