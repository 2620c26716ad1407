"""One executable or shared library of a traced build: the map that its runtime is given, and the tables that it leaves.

`runtime/counts.rs` has the layout of both.
"""

import struct
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow.compute as pc

from mimir_wrapper.binary.joining import join
from mimir_wrapper.binary.known import Known
from mimir_wrapper.binary.mangled import CLOSURE, SHIM, definition_of
from mimir_wrapper.binary.objects import functions_of
from mimir_wrapper.binary.units import BuiltUnit
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.binary import Role
from mimir_wrapper.facts.kinds import Origin
from mimir_wrapper.trace.capture.rewriting import PREFIX
from mimir_wrapper.trace.debug_info import Location

_THROUGH_LIBRARY, _NO_SITE = 1 << 31, (1 << 32) - 1


class Function(NamedTuple):
    start: int
    end: int
    moniker: str


class Pair(NamedTuple):
    site: int | None  # an address inside the call instruction
    callee: str  # a moniker
    direct: bool


class Module(msgspec.Struct, frozen=True):
    build_id: str
    basis: str  # of the index that it was joined to
    functions: list[Function]  # those that are counted, by address
    unknown: list[str]  # the names of the workspace's functions that the index lacks
    places: dict[int, Location] = {}  # of the sites that earlier runs have used, as line tables are slow to read

    def function_at(self, address: int) -> Function:
        return self.functions[bisect_right(self.functions, address, key=lambda function: function.start) - 1]

    def write_map(self, folder: Path, tests: Mapping[str, int]) -> None:
        start, end = self.functions[0].start, self.functions[-1].end
        counted = np.zeros(end - start, np.bool_)
        for function in self.functions:
            counted[function.start - start : function.end - start] = True
        own = [(f.start - start, f.end - start, tests[f.moniker]) for f in self.functions if f.moniker in tests]
        words = [0, start, end - start, len(own), *(word for test in own for word in test)]
        bits = np.packbits(counted, bitorder="little").tobytes()
        (folder / f"{self.build_id}.map").write_bytes(struct.pack(f"{len(words)}Q", *words) + bits)

    def has_lost_calls(self, folder: Path) -> bool:
        return bool(np.fromfile(folder / f"{self.build_id}.map", np.uint64, 1)[0])

    def read_counts(self, folder: Path) -> tuple[Counter[Pair], dict[str, set[int]]]:
        """The calls, and for each function the numbers of the tests that ran it."""
        tables = (np.fromfile(path, np.uint64).reshape(-1, 3)[1:] for path in folder.glob(f"{self.build_id}.counts.*"))
        slots = np.concatenate([np.empty((0, 3), np.uint64), *(table[table[:, 2] > 0] for table in tables)])
        pairs, which = np.unique(slots[:, 0], return_inverse=True)
        sums = np.zeros(len(pairs), np.uint64)
        np.add.at(sums, which, slots[:, 2])
        start, counts, callees = self.functions[0].start, Counter[Pair](), {}
        for pair, calls in zip(pairs.tolist(), sums.tolist(), strict=True):
            site, callee = divmod(pair, 1 << 32)
            callees[callee] = self.function_at(start + callee).moniker
            address = None if site == _NO_SITE else start + site % _THROUGH_LIBRARY
            counts[Pair(address, callees[callee], site < _THROUGH_LIBRARY)] += calls
        tests = defaultdict(set)
        for both in np.unique(slots[:, 0] << 32 | slots[:, 1]).tolist():
            callee, test = divmod(both, 1 << 32)
            tests[callees[callee]].add(test)
        return counts, tests


def functions_in(
    path: Path, units: list[BuiltUnit], known: Callable[[BuiltUnit], Known], tests: Mapping[str, int]
) -> tuple[list[Function], list[str]]:
    """The bodies that have a node, and the names of those that have none. Shims and drop glue are library code."""
    crates = {unit.crate for unit in units if unit.prefix}
    ours = [
        code
        for code in functions_of(path)
        if not code.symbol.startswith(("_R", "_ZN")) or any(crate in code.symbol for crate in crates)
        if PREFIX not in code.symbol
    ]
    symbols = join(path.name, ours, units, known).tables["symbols"].filter(pc.field("origin") == str(Origin.LOCAL))
    test_names = {moniker.last_name(test) for test in tests}
    functions, unknown = {}, set()
    for row in symbols.to_pylist():
        definition = definition_of(row["symbol"])
        segments = definition.segments if definition else ()
        if definition and (definition.crate not in crates or any(each.namespace == SHIM for each in segments)):
            continue
        named = max((at + 1 for at, each in enumerate(segments) if each.name), default=0)
        depth = sum(each.namespace == CLOSURE for each in segments[named:])
        if row["role"] in (Role.BODY, Role.CLOSURE):
            # A closure without a node is joined to what is around it, whose count it must not add to.
            if row["targets"][0].removeprefix(row["function"]).count(":") == depth:
                functions[row["address"]] = Function(row["address"], row["address"] + row["size"], row["targets"][0])
        elif not row["role"] and segments:
            is_harness = segments[named - 1].name in (test_names if depth else ("main",))
            unknown.update([] if is_harness else [row["name"]])
    return sorted(functions.values()), sorted(unknown)
