"""Analyses of the statements inside functions, for the rules that the call graph cannot decide.

In: the MIR payloads of a few functions. Out: which blocks can run if a guard never succeeds (`propagation.py`), and
where a value is used (`def_use.py`). Read `bodies.py` first.
"""
