"""What a traced run is asked for, and what it hands to the graph, which makes a trace of it."""

from typing import NamedTuple

import msgspec

DEFAULT_CALLS, MOST_CALLS = 5, 1_000
DEFAULT_BYTES, MOST_BYTES = 200, 4_096  # `runtime/values.rs` has room for as many


class Capture(NamedTuple):
    """How the arguments of one function are recorded."""

    calls: int = DEFAULT_CALLS  # the first so many
    bytes: int = DEFAULT_BYTES  # of each argument's text
    debug: bool = False  # through `Debug`, which is the program's code


class Argument(msgspec.Struct, frozen=True):
    name: str
    value: str


Sample = tuple[Argument, ...]


class ReturnAddress(NamedTuple):
    """A call instruction in one instance of a function, and the place that the debug information gives it."""

    caller: str  # a moniker
    instance: int  # tells apart the copies of its code
    address: int
    line: int  # from 0, like the column; -1 if it has none
    column: int


class Calls(NamedTuple):
    origin: ReturnAddress | None  # the nearest in the workspace, if the stack has one
    callee: str
    direct: bool  # no library code lies between the two
    calls: int


class Run(NamedTuple):
    status: int  # cargo's, as a shell gives it
    calls: list[Calls]
    tests: dict[str, set[str]]  # for each function that ran, the tests that ran it
    samples: dict[str, list[Sample]]
    gaps: list[str]  # a sentence for each reason why counts may be too low
