"""The closures of one function: from the names that MIR gives them to their monikers."""

from collections import defaultdict

from mimir_wrapper.compiler.mir import Body
from mimir_wrapper.extract.collect.body_owners import split_name
from mimir_wrapper.facts import moniker


class Closures:
    """`bodies` are keyed by their *tail*: what follows the function in their dump names."""

    def __init__(self, function: str, bodies: dict[str, Body]) -> None:
        self._function = function
        self.tails = sorted(bodies, key=_numbers)  # a body before the closures in it
        self.by_type: dict[str, list[str]] = defaultdict(list)  # by the name of a BODY
        for body in bodies.values():
            for line in (line for block in body.blocks.values() for line in block.lines if line.closure):
                made = split_name(line.closure)[1]
                self.by_type[made.replace("-", "::")] = [self.moniker(made)]
                if line.statement.term.name.startswith("@"):
                    self.by_type[line.statement.term.name].append(self.moniker(made))
        # In optimised MIR, a closure that captures nothing is a constant.
        self.unmade = [tail for tail in bodies if is_closure(tail) and tail.replace("-", "::") not in self.by_type]
        self.by_type.update({tail.replace("-", "::"): [self.moniker(tail)] for tail in self.unmade})

    def moniker(self, tail: str) -> str:
        """An unnamed const is no node: its sites are those of the body around it."""
        key, pending = self._function, ""
        for segment in filter(None, tail.split("-")):
            kind, _, number = segment.strip("{}").partition("#")
            if kind == "closure":
                key, pending = moniker.closure(key, pending + number), ""
            else:
                pending += f"c{number}."
        return key


def is_closure(tail: str) -> bool:
    return tail.rpartition("-")[2].startswith("{closure#")


def _numbers(tail: str) -> list[tuple[int, str]]:
    return [(len(segment), segment) for segment in tail.split("-")]
