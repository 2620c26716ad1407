"""The size of each function in machine code.

In come a workspace and its index; out go tables that join each symbol of the linked artifacts to its function. Read
`building.py` first.
"""
