"""The facts of one function and of the closures in it.

In comes its parsed MIR; out goes a `FunctionFacts`, with its calls, drops, field accesses and blocks. Read
`function.py` first: it walks the statements, and hands each to `calls.py`, `accesses/` and the others.
"""
