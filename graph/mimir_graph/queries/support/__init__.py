"""What several queries share.

In come a snapshot and a name, a position or a set of nodes; out go symbols (`lookup.py`, `places.py`), entry points
(`entries.py`) and witness paths (`routes.py`). Read `lookup.py` first.
"""
