"""Recording arguments, for which the compiler has no hook: the chosen functions are compiled from an edited copy.

In come the chosen functions and the index; out go the copy, and a sentence for each argument that cannot be recorded.
Read `plan.py` first.
"""
