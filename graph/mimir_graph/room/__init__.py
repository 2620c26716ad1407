"""The room: a sparse matrix for each kind of edge, and the searches over them.

In come edges and starting vertices, as numbers; out go masks and depths. Read `kernels.py` first. It and `matrices.py`
use GraphBLAS, while `index.py`, `many.py` and `cheapest.py` use numpy. Only `edges.py` knows what the numbers stand
for.
"""
