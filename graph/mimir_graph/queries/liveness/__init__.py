"""What runs, what has to stay although it does not, and why. `queries/dead.py` reports the rest.

In come a snapshot and `mimir.toml`; out go masks over the nodes. Read `needs.py` first.
"""
