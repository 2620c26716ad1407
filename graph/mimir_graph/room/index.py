"""Rows grouped by a key, in CSR form. A slice costs a microsecond, and a row of a GraphBLAS matrix a hundred."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]


class Index:
    """For each key below `size`, the positions in `keys` that hold it, in order. Negative keys are left out."""

    def __init__(self, keys: Ints, size: int) -> None:
        rows = np.flatnonzero(keys >= 0)
        kept = keys[rows].astype(np.int64)
        self.order = (np.sort(kept << 32 | rows) & 0xFFFFFFFF).astype(np.int32)
        self.starts = np.zeros(size + 1, np.int32)
        np.cumsum(np.bincount(kept, minlength=size), out=self.starts[1:])

    def rows(self, key: int) -> Ints:
        return self.order[self.starts[key] : self.starts[key + 1]]

    def gather(self, keys: Ints) -> tuple[Ints, Ints]:
        """The rows of all `keys`, and before them the position in `keys` that each belongs to."""
        first = self.starts[keys]
        counts = self.starts[keys + 1] - first
        which = np.arange(len(keys)).repeat(counts)
        return which, self.order[np.arange(len(which)) + (first - counts.cumsum() + counts)[which]]


def marked(members: Ints, size: int) -> Mask:
    mask = np.zeros(size, np.bool_)
    mask[members] = True
    return mask


def distinct(values: Ints) -> Ints:
    """`np.unique`, which hashes in recent numpy and is then many times slower than this."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def run_starts(ordered: NDArray[Any]) -> Mask:
    starts = np.ones(len(ordered), np.bool_)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


def pairs(left: Ints, right: Ints) -> Ints:
    """One number for each pair."""
    return (left.astype(np.int64) << 32) + right


def each_with_each(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    return left.repeat(len(right)), np.tile(right, len(left))


def among(values: NDArray[Any], ordered: NDArray[Any]) -> Mask:
    if not len(ordered):
        return np.zeros(len(values), np.bool_)
    found: Mask = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return found


def least_by_key(keys: NDArray[Any], ranks: Ints) -> tuple[Ints, Ints]:
    """For each distinct key in order, its first row of least rank; and for each row, the number of its key."""
    unique, numbers = np.unique(keys, return_inverse=True)
    best = np.full(len(unique), np.iinfo(np.int64).max)
    np.minimum.at(best, numbers, pairs(ranks, np.arange(len(keys))))
    return best & 0xFFFFFFFF, numbers
