"""The functions whose arguments are to be recorded, from `[[capture]]` and from the command line."""

from collections.abc import Iterable

import numpy as np

from mimir_graph.config import BadConfig, Config, Mistake, Pattern
from mimir_graph.errors import BadQuestion
from mimir_graph.queries.support import lookup
from mimir_graph.queries.support.patterns import matching
from mimir_graph.room.index import Ints
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import FUNCTIONS
from mimir_wrapper.facts.run import DEFAULT_BYTES, DEFAULT_CALLS, MOST_BYTES, MOST_CALLS, Capture

_WANTED = "function of the workspace"


def configured(snapshot: Snapshot, config: Config) -> dict[str, Capture]:
    """By moniker. Of two sections that name a function, the later holds."""
    captures: dict[str, Capture] = {}
    for section in config.sections("capture"):
        section.allow_only("functions", "calls", "bytes", "debug")
        section.require("functions")
        calls, size = (
            section.number("calls", DEFAULT_CALLS, MOST_CALLS),
            section.number("bytes", DEFAULT_BYTES, MOST_BYTES),
        )
        capture = Capture(calls, size, section.flag("debug"))
        for pattern in section.patterns("functions", "app::parse"):
            if isinstance(nodes := _matching(snapshot, pattern), Mistake):
                raise BadConfig(nodes)
            captures |= dict.fromkeys(snapshot.column("id", nodes), capture)
    return captures


def asked_for(snapshot: Snapshot, patterns: Iterable[str], capture: Capture) -> dict[str, Capture]:
    """Besides a pattern, each can be any name of one function."""
    captures: dict[str, Capture] = {}
    for text in patterns:
        nodes = _matching(snapshot, Pattern(text, 0))
        if isinstance(nodes, Mistake) and "*" not in text:
            named = snapshot.subjects(lookup.find(snapshot, text, FUNCTIONS), FUNCTIONS, "a function")
            named = np.union1d(named, snapshot.implementers.gather(named)[1])
            nodes = named[snapshot.functions[named]] if snapshot.functions[named].any() else nodes
        if isinstance(nodes, Mistake):
            raise BadQuestion(nodes.message)
        captures |= dict.fromkeys(snapshot.column("id", nodes), capture)
    return captures


def _matching(snapshot: Snapshot, pattern: Pattern) -> Ints | Mistake:
    return matching(snapshot, pattern, snapshot.functions, _WANTED, outside=False)
