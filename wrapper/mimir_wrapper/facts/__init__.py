"""The fact format, which the wrapper writes and the graph reads. `docs/facts.md` describes it for users.

In come rows and records; out go the files of a dump, and the other way round. Read `schema.py` first, and `types.py`
for the terms that stand for Rust's types.
"""
