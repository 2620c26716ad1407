"""Which node of the facts a recorded function is. Only declarations are used, never the links that are being judged."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow.compute as pc

from bench.accuracy import symbols
from bench.accuracy.callgrind import Function
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.files import read_table
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind
from mimir_wrapper.facts.stats import Stats

CONSTRUCTORS = (NodeKind.STRUCT, NodeKind.VARIANT)
_BODIES = [*FUNCTIONS, *CONSTRUCTORS, NodeKind.CONST, NodeKind.STATIC, NodeKind.CLOSURE]
_WORD = re.compile(r"[^\W\d]\w*")


class Node(NamedTuple):
    id: str
    kind: str
    name: str
    path: str
    label: str
    parent: str
    file: str
    start_line: int
    end_line: int
    generated: bool
    template_file: str | None
    template_line: int | None
    implements: str | None
    entry: bool
    test_name: str | None


class Declarations:
    """The bodies of one program: those of its own unit, and of the workspace units that it is linked with."""

    def __init__(self, root: Path, dump: Path, own: Stats, units: Sequence[Stats]) -> None:
        self._root = root
        by_stem = {unit.stem: unit for unit in units}
        linked = [own.stem]
        for stem in linked:
            linked += [other for other in by_stem[stem].dependencies if other not in linked]
        nodes = {stem: _read_nodes(dump, stem) for stem in linked}
        self.entries = [node for node in nodes[own.stem] if (node.test_name if own.harness else node.entry)]
        self._nodes = {node.id: node for stem in linked for node in nodes[stem]}
        self._named: dict[str, list[Node]] = defaultdict(list)
        for node in self._nodes.values():
            self._named[node.name.removeprefix("r#")].append(node)

    def identify(self, function: Function) -> tuple[Node, ...]:
        """More than one if a macro made several that the symbol cannot tell apart."""
        symbol = symbols.parse(function.symbol)
        owners = self.owners(function)
        ids = [owner.id for owner in owners]
        for number in symbol.closures:
            ids = [moniker.closure(parent, number) for parent in ids]
        return tuple(self._nodes[key] for key in ids if key in self._nodes)

    def owners(self, function: Function) -> list[Node]:
        """The named item that the function is, or is a closure of."""
        symbol = symbols.parse(function.symbol)
        file = function.file.removeprefix(f"{self._root}/")
        ranked = defaultdict(list)
        for node in () if symbol.shim else self._named.get(symbol.name, ()):
            # Debug info places a function that a macro defines inside the macro, which may be in another crate.
            placed = node.file == file and node.start_line < function.line <= node.end_line + 1
            placed |= node.template_file == file and node.template_line == function.line - 1
            agrees = _header_agrees(node, symbol)
            elsewhere = node.generated or node.template_file or symbol.closures
            if placed or (agrees and elsewhere and _names_agree(node, symbol)):
                ranked[(placed, agrees, *_likeness(node, symbol), node.start_line - node.end_line)].append(node)
        return ranked[max(ranked)] if ranked else []


def _read_nodes(dump: Path, stem: str) -> list[Node]:
    table = read_table(dump, stem, "nodes").filter(pc.field("defined") & pc.field("kind").isin(_BODIES))
    return [Node(**row) for row in table.select(Node._fields).to_pylist()]


def _header_agrees(node: Node, symbol: symbols.Symbol) -> bool:
    """Whether the two have the same impl, or the same path. The symbol has concrete types where the impl has `T`."""
    path = tuple(segment.removeprefix("r#") for segment in node.path.split("::"))
    if not symbol.self_type:
        return path == symbol.path
    if len(symbol.path) > 1:
        return path[-len(symbol.path) :] == symbol.path
    label = symbols.parse(node.label)
    self_type = symbols.shape(label.self_type or "::".join(label.path[:-1]))
    if node.kind == NodeKind.TRAIT_METHOD:
        return self_type == symbols.shape(symbol.trait)
    trait = _WORD.findall(node.implements)[-2] if node.implements else symbols.shape(label.trait)
    return self_type == symbols.shape(symbol.self_type) and trait == symbols.shape(symbol.trait)


def _names_agree(node: Node, symbol: symbols.Symbol) -> bool:
    """Whether the symbol's type, or else its trait, is from the node's crate, and lies in the same types."""
    own = symbols.flat_path(symbol.self_type) or symbol.path
    crate = node.path.partition("::")[0]
    # An impl can stand in another module than its type, unless the type is declared inside a method.
    types = {name for name in own if symbol.self_type.startswith("<") or name.lstrip("_")[:1].isupper()}
    return crate in (own[0], symbol.trait.partition("::")[0]) and types <= _words(node)


def _likeness(node: Node, symbol: symbols.Symbol) -> tuple[int, int]:
    """First the words of the node that the symbol has too, then few that it lacks."""
    ours, theirs = _words(node), set(_WORD.findall(" ".join((symbol.self_type, symbol.trait, *symbol.path))))
    return len(ours & theirs), -len(ours - theirs)


def _words(node: Node) -> set[str]:
    return set(_WORD.findall(f"{node.path} {moniker.split(node.id)[2]}"))
