"""Which `drop` terminators can run. MIR as built drops every value at the end of its scope, moved or not.

This is a must-analysis over move paths: a bit is set where that path is surely moved or never initialised. As in
rustc, the arm of a `match` knows that the other variants hold nothing.
"""

from collections import defaultdict
from collections.abc import Iterator

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler.mir import Block, Body, Line
from mimir_wrapper.compiler.statements import Place, ProjectionElem
from mimir_wrapper.extract.body.escapes import owned
from mimir_wrapper.extract.body.recorder import Recorder
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt
from mimir_wrapper.facts.kinds import Via
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traversal import reachable

Path = tuple[int | tuple[str, str], ...]  # a local, and then steps without their types
_CAN_UNWIND = ("call", "assert", "yield")


def record_drops(out: Recorder, body: Body, order: list[int], prefix: str) -> None:
    analysis = _Analysis(out, body, order)
    if not analysis.tracked and not analysis.has_drops:
        return
    sure: set[Ty] = set()
    unwound: dict[int, tuple[Line, int]] = {}
    for number, moved in analysis.states():
        line = body.blocks[number].lines[-1]
        place = line.statement.place
        if line.statement.kind == "drop" and place:
            values = list(analysis.remaining(_path(place), out.types.place(place), moved))
            sure.update(values)
            out.block = f"{prefix}{number}"
            out.dispatch(Via.DROP, out.where(line), [out.boxes.narrowed(place, obligation.drop(v)) for v in values])
        elif line.statement.kind in _CAN_UNWIND:
            alive = analysis.roots & ~moved
            analysis.roots &= ~alive
            unwound.update((local, (line, number)) for local in analysis.locals_in(alive))
    # A panic or a cancelled future drops what is alive then, even if it would have been moved on.
    for local, (line, number) in unwound.items():
        value = out.types.types.settled(out.types.locals[local])
        if value not in sure:
            sure.add(value)
            out.block = f"{prefix}{number}"
            dropped = out.boxes.narrowed(Place(local), obligation.drop(value))
            out.dispatch(Via.DROP, out.where(line), [obligation.maybe(dropped)])


def _path(place: Place) -> Path:
    return (place.local, *((elem.kind, elem.name) for elem in place.projection))


def _assigned_without_return(body: Body, order: list[int]) -> Iterator[int]:
    """A scope that only a panic or a cancellation ends has its drops in cleanup blocks, which we do not read."""
    if len(order) == 1 and body.blocks[order[0]].lines[-1].statement.kind == "return":
        return
    before = defaultdict(list)
    for number in order:
        for _, successor in body.blocks[number].successors:
            before[successor].append(number)
    ends = (number for number in order if body.blocks[number].lines[-1].statement.kind == "return")
    for number in set(order).difference(reachable(ends, before.__getitem__)):
        for line in body.blocks[number].lines:
            if (dest := line.statement.dest) and not dest.projection:
                yield dest.local


class _Analysis:
    def __init__(self, out: Recorder, body: Body, order: list[int]) -> None:
        self.out, self.types, self.body, self.order = out, out.types, body, order
        self._matters: dict[Ty, bool] = {}
        dropped = [line.statement.place for n in order if (line := body.blocks[n].lines[-1]).statement.kind == "drop"]
        dropped = [place for place in dropped if place and self.matters(self.types.place(place))]
        self.has_drops = bool(dropped)
        candidates = {place.local for place in dropped if place} | set(range(1, body.arguments + 1))
        candidates.update(_assigned_without_return(body, order))
        self.tracked = {local for local in candidates if self.matters(self.types.locals.get(local, t.ANY_TY))}
        self._rooted, self._ranks = sorted(self.tracked), {local: rank for rank, local in enumerate(self.tracked)}
        self.bits: dict[Path, int] = {(local,): 1 << index for index, local in enumerate(self._rooted)}
        self.roots = (1 << len(self.tracked)) - 1
        self._switches: dict[int, tuple[Path, list[str]]] = {}
        self._events = (
            {number: list(self._effects(number, body.blocks[number])) for number in order} if self.tracked else {}
        )
        self._masks: dict[Path, int] = {}  # a path and all below it
        for path, bit in self.bits.items():
            for length in range(1, len(path) + 1):
                self._masks[path[:length]] = self._masks.get(path[:length], 0) | bit

    def matters(self, value: Ty) -> bool:
        if value not in self._matters:
            self._matters[value] = any(
                owned(self.out.catalog, self.types.types.settled(value))
            ) or self._borrows_and_drops(value)
        return self._matters[value]

    def locals_in(self, mask: int) -> list[int]:
        found = []
        while mask:
            found.append(self._rooted[mask.bit_length() - 1])
            mask ^= 1 << mask.bit_length() - 1
        return sorted(found, key=self._ranks.__getitem__)

    def states(self) -> Iterator[tuple[int, int]]:
        """Each block, with what is surely moved when its terminator acts."""
        if not self.tracked:
            yield from ((number, 0) for number in self.order)
            return
        entry = {0: sum(self._masks[local,] for local in self.tracked if not 1 <= local <= self.body.arguments)}
        at_terminator: dict[int, int] = {}
        pending = set(self.order[:1])
        while pending:
            for number in self.order:
                if number in pending:
                    pending.discard(number)
                    at_terminator[number], after = self._apply(number, entry[number])
                    for successor, moved in self._edges(number, after):
                        merged = entry.get(successor, -1) & moved
                        if entry.get(successor) != merged and successor in self.body.blocks:
                            entry[successor] = merged
                            pending.add(successor)
        yield from at_terminator.items()

    def remaining(self, path: Path, value: Ty, moved: int) -> Iterator[Ty]:
        """The types of what a place still holds."""
        if not self.matters(value) or any(self.bits.get(path[:n], 0) & moved for n in range(1, len(path) + 1)):
            return
        parts = self._parts(value) if self._masks.get(path, 0) & moved else None
        if parts is None:
            yield self.types.types.settled(value)
        for projection, part in parts or ():
            yield from self.remaining(path + projection, part, moved)

    def _parts(self, value: Ty) -> list[tuple[Path, Ty]] | None:
        if value.name == lang_items.BOX:
            return [(((mir.DEREF, ""),), value.args[0])]
        record = self.out.catalog.get(value.name, Adt) if value.kind == t.ADT else None
        if record is None and value.kind not in (t.TUPLE, t.CLOSURE):
            return None
        if record and self.out.solver.select(t.ty(t.BOUND, lang_items.DROP, (value,))).candidates:
            return None
        return [
            ((*([(mir.VARIANT, variant)] if variant else []), (mir.FIELD, str(number))), part)
            for variant in ([variant.name for variant in record.variants] if record else [""])
            for number, part in enumerate(self.types.field_types(value, variant))
        ]

    def _borrows_and_drops(self, value: Ty) -> bool:
        """`Drain<'_, T>` drops its T, and `Iter<'_, T>` does not. Dispatch can tell."""
        return (
            value.kind == t.ADT
            and self.out.catalog.involves_workspace(value)
            and value.name not in lang_items.NOT_OWNING
        )

    def _effects(self, number: int, block: Block) -> Iterator[tuple[Path, bool] | None]:
        """Each path that is moved (true) or assigned (false). None marks the moment at which the terminator acts."""
        for line in block.lines:
            statement = line.statement
            for operand in statement.operands:
                if operand.kind == mir.MOVE and operand.place and operand.place.local in self.tracked:
                    yield self._track(_path(operand.place)), True
            if line is block.lines[-1]:
                yield None
            if statement.place and statement.place.local in self.tracked:
                if statement.kind == "drop":
                    yield self._track(_path(statement.place)), True
                elif statement.name == "discriminant" and block.lines[-1].statement.kind == "switch":
                    self._note_switch(number, statement.place)
            if statement.dest and statement.dest.local in self.tracked:
                yield _path(statement.dest), False

    def _note_switch(self, number: int, place: Place) -> None:
        record = self.out.catalog.get(self.types.place(place).name, Adt)
        if record and not record.numbered:
            names = [variant.name for variant in record.variants]
            self._switches[number] = (_path(place), names)
            for name in names:
                self._track(_path(Place(place.local, (*place.projection, ProjectionElem(mir.VARIANT, name)))))

    def _track(self, path: Path) -> Path:
        self.bits.setdefault(path, 1 << len(self.bits))
        return path

    def _apply(self, number: int, moved: int) -> tuple[int, int]:
        at_terminator = moved
        for event in self._events[number]:
            if event is None:
                at_terminator = moved
            elif event[1]:
                moved |= self._masks[event[0]]
            else:
                moved &= ~self._masks.get(event[0], 0)
        return at_terminator, moved

    def _edges(self, number: int, moved: int) -> Iterator[tuple[int, int]]:
        successors = self.body.blocks[number].successors
        if number not in self._switches:
            yield from ((successor, moved) for _, successor in successors)
            return
        path, names = self._switches[number]
        masks = {str(index): self._masks[*path, (mir.VARIANT, name)] for index, name in enumerate(names)}
        everything, listed = sum(masks.values()), sum(masks.get(label, 0) for label, _ in successors)
        for label, successor in successors:
            yield successor, moved | (everything & ~masks[label] if label in masks else listed)
