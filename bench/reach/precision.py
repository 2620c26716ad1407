"""Mímir's reach from tests and `main`s, beside the compiler's."""

import random
from collections import Counter
from typing import NamedTuple

import numpy as np

from bench.reach.references import Line, References
from mimir_graph.facts import Flag
from mimir_graph.instances.roots import starts_program
from mimir_graph.queries.reach import reach
from mimir_graph.results import Direction, Symbol
from mimir_graph.snapshot import Snapshot

ROOTS = 200


class Precision(NamedTuple):
    """Numbers of functions, summed over the roots."""

    roots: int
    compiler: int
    evidenced: int
    listed: int  # with possible links
    agreed: int  # evidenced, and in the compiler's set
    ruled_out: Counter[str]  # how often each function is evidenced and not in that set


def precision(snapshot: Snapshot, references: References) -> Precision:
    """Only functions with a `fn` of their own in the source are compared, by its file and line."""
    written = snapshot.symbols(np.flatnonzero(snapshot.functions & ~snapshot.has(Flag.GENERATED)))
    comparable = {(_line(symbol), symbol.name) for symbol in written}
    starts = snapshot.symbols(np.flatnonzero(starts_program(snapshot)))
    lines = sorted({_line(symbol) for symbol in starts if references.is_built(_line(symbol))})
    lines = random.Random(0).sample(lines, min(ROOTS, len(lines)))
    totals, ruled_out = np.zeros(4, np.int64), Counter[str]()
    for line in lines:
        root = [symbol for symbol in starts if _line(symbol) == line]
        own = {(line, symbol.name) for symbol in root}
        items = reach(snapshot, root, Direction.FORWARD, possible=True).items
        listed = {(_line(item.symbol), item.symbol.name) for item in items} & comparable - own
        evidenced = {(_line(item.symbol), item.symbol.name) for item in items if item.evidenced} & listed
        bound = references.reach(line) & comparable - own
        totals += len(bound), len(evidenced), len(listed), len(evidenced & bound)
        ruled_out.update(f"{name} at {file}:{row + 1}" for (file, row), name in evidenced - bound)
    compiler, sure, every, agreed = totals.tolist()
    return Precision(len(lines), compiler, sure, every, agreed, ruled_out)


def _line(symbol: Symbol) -> Line:
    return (symbol.name_span.file, symbol.name_span.start_line) if symbol.name_span else ("", -1)
