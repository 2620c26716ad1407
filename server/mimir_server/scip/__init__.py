"""Export to SCIP, the index format of code-search tools. In comes a view of a snapshot; out goes a protobuf message.

Read `index.py` first. `schema.py` declares the few messages and fields that it fills.
"""
