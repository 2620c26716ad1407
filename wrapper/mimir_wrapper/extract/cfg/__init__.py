"""Conditional compilation, of which rustc's output says nothing.

In come the source files, with those that rustc did not read. Out go the items that `cfg` removed, and for each compiled
item its predicate and the macro that made it. Read `module_tree.py` first.
"""
