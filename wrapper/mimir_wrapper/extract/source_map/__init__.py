"""The source map: where each definition and each statement stands in the user's files.

In come definitions, which have no positions, and MIR spans, which can point into a macro. Out go the ranges that a
reader should be shown. Read `locate.py` first for definitions, and `spans.py` for statements.
"""
