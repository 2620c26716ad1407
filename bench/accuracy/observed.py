"""What the recorded runs did, in terms of Mímir's nodes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bench.accuracy import symbols
from bench.accuracy.callgrind import Call, Function, read_calls
from bench.accuracy.identify import CONSTRUCTORS, Declarations, Node
from bench.accuracy.record import Program, Recording
from mimir_wrapper.facts.stats import Stats


class Place(NamedTuple):
    file: str  # relative to the root, or absolute outside it
    line: int  # from 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Body(NamedTuple):
    """A function or closure of the workspace that ran."""

    place: Place
    name: str
    closures: tuple[str, ...]
    nodes: tuple[Node, ...]  # none if the facts lack it
    from_macro: bool

    def __str__(self) -> str:
        return f"{self.nodes[0].label if self.nodes else f'{self.name} (no node)'} at {self.place}"


class Direct(NamedTuple):
    """A call from one body of the workspace straight to another."""

    site: Place
    caller: Body
    callee: Body


@dataclass
class Run:
    """All recordings of one program."""

    entries: list[Node]
    called_from: dict[Body, str] = field(default_factory=dict)  # each body that ran, and one symbol that called it


@dataclass
class Observed:
    direct: Counter[Direct] = field(default_factory=Counter)
    outward: dict[tuple[Body, Place], set[str]] = field(default_factory=lambda: defaultdict(set))  # names of callees
    runs: dict[Program, Run] = field(default_factory=dict)


def observe(root: Path, dump: Path, units: Sequence[Stats], recordings: Sequence[Recording]) -> Observed:
    calls: dict[Program, Counter[Call]] = defaultdict(Counter)
    for program, profile in recordings:
        with profile.open(encoding="utf-8", errors="replace") as rows:
            calls[program].update(read_calls(rows))
    observed = Observed()
    for program, made in calls.items():
        declarations = Declarations(root, dump, _unit_of(program, units), units)
        observed.runs[program] = run = Run(declarations.entries)
        functions = {call.callee for call in made}
        bodies = {function: body for function in functions if (body := _body(root, function, program, declarations))}
        namesakes = defaultdict(list)
        for function, body in sorted(bodies.items()):
            namesakes[function.symbol].append(body)
        for call in sorted(made):
            callee, site = bodies.get(call.callee), _place(root, call.file, call.line)
            caller = _around(site, namesakes[call.caller])
            if callee:
                run.called_from.setdefault(callee, call.caller)
            if caller and not callee:
                observed.outward[caller, site].add(symbols.parse(call.callee.symbol).name)
            if caller and callee and not _starts_test(call, callee):
                observed.direct[Direct(site, caller, callee)] += made[call]
    return observed


def _unit_of(program: Program, units: Sequence[Stats]) -> Stats:
    wanted = (program.package.name, program.kind, program.target, program.harness)
    for unit in units:
        if (unit.package, unit.kind, unit.target, unit.harness) == wanted:
            return unit
    raise RuntimeError(f"Mímir has no facts for {program.executable}")


def _body(root: Path, function: Function, program: Program, declarations: Declarations) -> Body | None:
    """None for code from outside the workspace, and for what the compiler adds: the harness, shims, constructors."""
    symbol = symbols.parse(function.symbol)
    place, nodes = _place(root, function.file, function.line), declarations.identify(function)
    owners = declarations.owners(function)
    if any(node.kind in CONSTRUCTORS for node in nodes):
        return None
    if not nodes:
        harness_main = program.harness and symbol.path[1:] == ("main",)
        test_wrapper = symbol.closures == ("0",) and any(node.test_name for node in owners)
        if harness_main or test_wrapper or symbol.shim or not Path(function.file).is_relative_to(root):
            return None
    from_macro = any(owner.generated or owner.template_file for owner in owners)
    return Body(place, symbol.name, symbol.closures, nodes, from_macro)


def _around(site: Place, namesakes: list[Body]) -> Body | None:
    """Items of one name in different blocks of a function have the same symbol."""
    above = [body for body in namesakes if body.place.file == site.file and body.place.line <= site.line]
    return (above or namesakes)[-1] if namesakes else None


def _starts_test(call: Call, callee: Body) -> bool:
    """The harness calls a test from a closure whose symbol reads like that of the test's own first closure."""
    return call.caller == f"{call.callee.symbol}::{{closure#0}}" and any(node.test_name for node in callee.nodes)


def _place(root: Path, file: str, line: int) -> Place:
    return Place(file.removeprefix(f"{root}/"), line)
