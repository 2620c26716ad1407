"""The facts of a dependency: its bodies are walked through, but are not the workspace's code."""

from dataclasses import replace

from mimir_graph.facts import Facts, Flag

_OF_THE_WORKSPACE = Flag.DEFINED | Flag.EXPORTED | Flag.ENTRY


def as_library(facts: Facts) -> Facts:
    flags = facts.nodes["flags"]
    flags[flags & Flag.DEFINED.value > 0] |= Flag.LIBRARY.value
    flags &= ~_OF_THE_WORKSPACE.value
    return replace(facts, places=facts.places[:0])
