"""python-graphblas, loaded without numba: we use only built-in operators, and numba costs 0.4 s and 60 MB."""

import sys

import numpy as np
from numpy.typing import NDArray

_hidden = "numba" not in sys.modules
if _hidden:
    sys.modules["numba"] = None  # type: ignore[assignment]  # makes `import numba` fail
try:
    import graphblas as gb
    import graphblas.core
finally:
    if _hidden:
        del sys.modules["numba"]

# Our products are small, and the compiler wants the other cores. Blocking mode leaves no pending work in a matrix,
# so that several threads can read it.
gb.init("suitesparse", blocking=True)
gb.ss.config["nthreads"] = 1

__all__ = ["gb", "pattern"]


def pattern(rows: NDArray[np.integer], columns: NDArray[np.integer], height: int, width: int) -> gb.Matrix:
    """A boolean matrix with an entry at each pair. Pairs may repeat."""
    pairs = np.sort(rows.astype(np.int64) << 32 | columns)  # GraphBLAS sorts several times slower than numpy
    return gb.Matrix.from_coo(pairs >> 32, pairs & 0xFFFFFFFF, True, nrows=height, ncols=width)
