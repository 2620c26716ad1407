"""Extraction: from what rustc printed for one unit to that unit's fact files.

In comes a `spool.Job`; out go the unit's Arrow tables and its `Stats`. Read `pipeline.py` first: it calls the stages in
order, and each subfolder is one of them. `function_facts.py` holds the values that they pass along.
"""
