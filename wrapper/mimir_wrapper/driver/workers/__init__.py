"""The processes that run extraction beside cargo.

In come the units that cargo has compiled; out go their stats, once their fact files are written. Read `extraction.py`
first. `worker.py` is the program that each process runs.
"""
