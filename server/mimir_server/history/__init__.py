"""Commits: finding them with git, indexing them away from the user's checkout, and keeping them in the lake.

In comes a revision; out goes its record, or a view that questions can be asked of. Read `recording.py` first. Nothing
outside this package runs git for the server.
"""
