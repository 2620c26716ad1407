"""The tests that a change can make fail.

In come two snapshots and the files that differ between them; out go tests, doctests, and a reason for each part of
the selection that no path explains. Read `select.py` first.
"""
