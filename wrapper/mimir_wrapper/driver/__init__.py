"""Runs cargo, and has each unit extracted as soon as it is compiled. `mimir_wrapper.indexer` is its public face.

In come a workspace and options; out go progress events and a `Report`. Read `check.py` first, and `home.py` for what
lies where under `target/`.
"""
