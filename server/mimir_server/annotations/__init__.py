"""What the editor shows without being asked: lenses and hovers.

In come a view of a snapshot, and a file or a symbol; out go lenses and Markdown. Read `lens_kinds.py` and `hover.py`
first.
"""
