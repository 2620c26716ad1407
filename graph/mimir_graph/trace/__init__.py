"""What really ran, as a layer of facts on a snapshot.

In comes a traced run; out go a stored trace, and its counts for the code as it is now. Read `stored.py` first, and then
`recording.py` and `ran.py`.
"""
