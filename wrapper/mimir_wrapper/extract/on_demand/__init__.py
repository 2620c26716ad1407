"""A dependency under `--deps`: all its declarations, and only the bodies that the workspace can reach.

Each such unit is first `declared`, as soon as it has compiled. When all units of a run are done, `update.py` finds what
the workspace reaches, has those `bodies` read, and writes the dependencies' `tables`. Read `reachability.py` first.
"""
