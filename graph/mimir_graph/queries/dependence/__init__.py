"""What an item depends on beyond what it calls: the types, consts and macros that it names, and its process.

In comes a snapshot; out go edges to add to the graph of instances. Read `graph.py` first.
"""
