"""A function's payloads as typed statements, joined to the nodes and sites of the snapshot."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mimir_graph.facts import EDGE, EDGE_KINDS, HOWS
from mimir_graph.links import with_closures
from mimir_graph.queries.mir import stored_body
from mimir_graph.results import Span
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts import moniker, payload
from mimir_wrapper.facts.kinds import EdgeKind

DEREF = "*"
_STEP = r"\*|\.\d+|\[[^\]]*\]|~[^.*\[~=]+"
_PLACE = re.compile(rf"_(\d+)((?:{_STEP})*)")
_ASSIGNMENT = re.compile(rf"({_PLACE.pattern})=(?P<value>.*)", re.DOTALL)
_BORROW = re.compile(r"&(?:([a-z ]+) )?(_\d.*)")
_CAST = re.compile(r"(.*) as (\w+)", re.DOTALL)
_BETWEEN_OPERANDS = re.compile(r",(?=\^?_\d|k:)")
_FUNCTION = "k:fn "


class Place(NamedTuple):
    local: int
    projection: tuple[str, ...] = ()  # `*`, `.0`, `~Ok`, `[_2]`

    @property
    def fields(self) -> tuple[int, ...]:
        return tuple(int(step[1:]) for step in self.projection if step[0] == ".")


class Operand(NamedTuple):
    place: Place | None = None
    moved: bool = False
    literal: str = ""  # `true` or `false`
    function: int = -1  # the node of a function that is named as a value
    type: str = ""  # of a constant


class Statement(NamedTuple):
    """`kind` is a terminator's, or `use`, `ref`, `cast`, `discriminant`, `closure`, `aggregate` or `unknown`.

    An operator is an aggregate with its name. An unknown statement can read and write anything.
    """

    kind: str
    dest: Place | None = None
    operands: tuple[Operand, ...] = ()  # for a call through a pointer, the pointer first
    name: str = ""  # the kind of borrow or cast, the path of a variant, or a callee's stable moniker
    node: int = -1  # the callee, or the closure
    site: int = -1  # of a call
    span: Span | None = None

    @property
    def method(self) -> str:
        return moniker.last_name(self.name)


class Block(NamedTuple):
    statements: tuple[Statement, ...]  # the terminator last
    successors: tuple[str, ...]
    branches: tuple[tuple[str, str], ...]


class Point(NamedTuple):
    block: str
    number: int  # of a statement in it


@dataclass(eq=False)
class Body:
    """Of a function, or of one closure or async block in it."""

    node: int
    entry: str
    blocks: dict[str, Block] = field(default_factory=dict)
    types: dict[int, str] = field(default_factory=dict)
    sites: dict[int, set[str]] = field(default_factory=dict)  # the blocks that hold each

    def __getitem__(self, point: Point) -> Statement:
        return self.blocks[point.block].statements[point.number]

    def points(self) -> Iterator[tuple[Point, Statement]]:
        for name, block in self.blocks.items():
            for number, statement in enumerate(block.statements):
                yield Point(name, number), statement

    def type_of(self, place: Place | None) -> str:
        """Empty for a part of a local."""
        return self.types.get(place.local, "") if place and not place.projection else ""

    def operand_type(self, operand: Operand) -> str:
        return operand.type or self.type_of(operand.place)


def body_of(snapshot: Snapshot, node: int) -> Body | None:
    """None outside the workspace, and if the blocks cannot be read."""
    return _bodies(snapshot, snapshot.owners.item(node)).get(node) if node >= 0 else None


def checks_in(snapshot: Snapshot, function: int) -> set[Span]:
    """Where the run-time checks of a function and its closures stand."""
    bodies = _bodies(snapshot, snapshot.owners.item(function), "assert")
    own = filter(None, map(bodies.get, with_closures(snapshot, np.array([function]))[1].tolist()))
    return {each.span for body in own for _, each in body.points() if each.kind == "assert" and each.span}


def head(spelled: str) -> str:
    """`std::vec::Vec` for `&mut std::vec::Vec<u8>`."""
    return spelled.replace("&mut ", "").lstrip("&").partition("<")[0]


def first_argument(spelled: str) -> str:
    """`u8` for `Result<u8, E>`."""
    inner, depth = spelled.partition("<")[2].replace("->", "→"), 0
    for at, character in enumerate(inner):
        if depth == 0 and character in ",>":
            return inner[:at]
        depth += (character in "<([") - (character in ">)]")
    return ""


@per_snapshot
def _bodies(snapshot: Snapshot, function: int, terminator: str = "") -> dict[int, Body]:
    """With a `terminator`, they have only the blocks that end in one."""
    stored = stored_body(snapshot, function)
    if stored is None:
        return {}
    reader = _Reader(snapshot, function, stored.sites.to_pylist())
    for entry, row in stored.blocks:
        if row["ty"] is None:
            return {}
        if terminator in ("", entry.terminator):
            reader.add(entry, row)
    return {body.node: body for body in reader.bodies.values()}


class _Reader:
    def __init__(self, snapshot: Snapshot, function: int, rows: list[dict[str, Any]]) -> None:
        self._snapshot, self._symbol = snapshot, snapshot.symbol(function)
        self.bodies = {"": Body(function, "0")}  # by what the names of their blocks start with
        self._sites: dict[str, list[int]] = defaultdict(list)  # by block
        blocks: dict[tuple[object, ...], set[str]] = defaultdict(set)
        for row in rows:
            source = snapshot.node(row["source"])
            if source is not None and snapshot.owners[source] == function and row["block"]:
                target = snapshot.node(row["target"] or "")
                key = source, target, row["kind"], row["how"], row["start_line"], row["start_col"]
                blocks[key].update([row["block"], *(row["other_blocks"] or "").split()])
        sites = snapshot.sites_by_source.gather(with_closures(snapshot, np.array([function]))[1])[1]
        table = snapshot.sites.take(sites)
        columns = (table[name].tolist() for name in ("source", "target", "kind", "how", "range"))
        held: dict[int, dict[int, set[str]]] = defaultdict(dict)
        for site, source, target, kind, how, bounds in zip(sites.tolist(), *columns, strict=True):
            known = target if target >= 0 and snapshot.kinds[target] >= 0 else None
            if names := blocks.get((source, known, EDGE_KINDS[kind], HOWS[how], *bounds[:2])):
                held[source][site] = names
                for name in names:
                    self._sites[name].append(site)
        for source, own in held.items():
            # The sites of an unnamed const belong to the body around it, and its blocks come later.
            prefix = "" if source == function else min((_prefix(n) for each in own.values() for n in each), key=_rank)
            body = self.bodies.setdefault(prefix, Body(source, f"{prefix}0"))
            if body.node == source:
                body.sites = {site: names for site, names in own.items() if {*map(_prefix, names)} == {prefix}}

    def add(self, entry: payload.BlockEntry, row: dict[str, Any]) -> None:
        if (body := self.bodies.get(_prefix(entry.name))) is None:
            return
        block = payload.decode_block(row["ty"])
        body.types.update(block.locals)
        is_cut = len(block.statements) >= payload.MAX_STATEMENTS
        constants = {} if is_cut else dict(payload.decode_branches(row["constants"] or ""))
        statements = [
            self._statement(entry.name, line, str(number), constants)
            for number, line in enumerate((*block.statements, block.terminator))
        ]
        if is_cut:
            statements.insert(-1, Statement("unknown"))
        branches = payload.decode_branches(row["branches"] or "")
        body.blocks[entry.name] = Block(tuple(statements), entry.successors, branches)

    def _statement(self, block: str, line: payload.Line, number: str, constants: dict[str, str]) -> Statement:
        def operands(text: str, first: int = 0) -> tuple[Operand, ...]:
            texts = enumerate(_BETWEEN_OPERANDS.split(text) if text else (), first)
            return tuple(self._operand(block, each, constants.get(f"{number}.{place}", "")) for place, each in texts)

        span, assignment = self._span(line), _ASSIGNMENT.fullmatch(line.text)
        if assignment is None:
            kind, _, rest = line.text.partition(" ")
            if kind == "call":
                callee, _, rest = rest.partition("⟨")
                arguments, _, dest = rest.rpartition("⟩->")
                pointer = () if callee.startswith(moniker.SCHEME) or callee == "?" else operands(callee)
                site, node = self._callee(block, callee)
                name = "" if pointer else callee
                return Statement(kind, _place(dest), pointer + operands(arguments, 1), name, node, site, span)
            is_unknown = kind in ("unparsed", "asm", "tailcall")
            return Statement("unknown") if is_unknown else Statement(kind, None, operands(rest), span=span)
        dest_place, value = _place(assignment[1]), assignment["value"]
        if borrow := _BORROW.fullmatch(value):
            return Statement("ref", dest_place, (Operand(_place(borrow[2])),), borrow[1] or "", span=span)
        if cast := _CAST.fullmatch(value):
            return Statement("cast", dest_place, operands(cast[1]), cast[2], span=span)
        if not value.endswith("⟩"):
            return Statement("use", dest_place, operands(value), span=span)
        name, _, rest = value[:-1].partition("⟨")
        if name == "closure":
            closure = self._snapshot.node(self._symbol.id + constants[number]) if number in constants else None
            return Statement(name, dest_place, operands(rest), node=-1 if closure is None else closure, span=span)
        if not rest and (function := self._function(block, name)) >= 0:
            return Statement("use", dest_place, (Operand(function=function),), span=span)
        kind = name if name in ("discriminant", "yield") else "aggregate"
        return Statement(kind, dest_place, operands(rest), name, span=span)

    def _operand(self, block: str, text: str, literal: str) -> Operand:
        if text.startswith(_FUNCTION):
            return Operand(function=self._function(block, text.removeprefix(_FUNCTION)), type="fn")
        if text.startswith("k:"):
            return Operand(literal=literal, type=text[2:])
        return Operand(_place(text.removeprefix("^")), text.startswith("^"))

    def _function(self, block: str, path: str) -> int:
        """The payload has the path of a trait's method where the site has the impl's."""
        named = {node: self._snapshot.symbol(node) for _, node in self._targets(block, EdgeKind.REFERS_FN)}
        alike = {node for node, symbol in named.items() if symbol.name == path.rpartition("::")[2]}
        fitting = {node for node in alike if named[node].path == path} or alike
        return fitting.pop() if len(fitting) == 1 else -1

    def _callee(self, block: str, name: str) -> tuple[int, int]:
        calls = self._targets(block, EdgeKind.CALLS)
        return next((call for call in calls if moniker.stable(self._snapshot.symbol(call[1]).id) == name), (-1, -1))

    def _targets(self, block: str, kind: EdgeKind) -> list[tuple[int, int]]:
        sites, kinds = self._snapshot.sites, self._snapshot.kinds
        fitting = (site for site in self._sites.get(block, ()) if sites["kind"][site] == EDGE[kind])
        return [(site, node) for site in fitting if (node := sites["target"].item(site)) >= 0 and kinds[node] >= 0]

    def _span(self, line: payload.Line) -> Span | None:
        whole = self._symbol.span
        if whole is None or line.line is None or not line.column:
            return None
        start = whole.start_line + line.line, line.column - 1
        return Span(whole.file, whole.revision, *start, start[0], line.column)


def _place(text: str) -> Place | None:
    found = _PLACE.fullmatch(text)
    return found and Place(int(found[1]), tuple(re.findall(_STEP, found[2])))


def _prefix(block: str) -> str:
    return block[: block.rfind(".") + 1]


def _rank(prefix: str) -> tuple[int, str]:
    return len(prefix), prefix
