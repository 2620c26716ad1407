"""The queries: plain functions, one module for each lens or question.

In come a snapshot and symbols; out go frozen results, which hold no row numbers. Read `fields.py` first, as it is
short. `support` has what several queries share.
"""
