"""Def-use chains within one body.

A temporary that only holds a borrow is no variable of its own here: a use of it is a use of what it borrows.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from mimir_graph.queries.dataflow.bodies import Body, Operand, Place, Point, Statement, body_of
from mimir_graph.snapshot import Snapshot, per_snapshot

Fields = tuple[int, ...]
_ERRORS = ("~Err", "~Break")


class Access(NamedTuple):
    local: int
    fields: Fields
    moved: bool = False
    mutable: bool = False  # by a `&mut`

    def covers(self, fields: Fields) -> bool:
        return fields[: len(self.fields)] == self.fields


class Use(NamedTuple):
    point: Point
    operand: int  # -1 for a `return`, or an unknown statement
    rest: Fields = ()  # where the value lies in the operand
    is_part: bool = False  # the operand is only a part of the value


class Chains:
    def __init__(self, body: Body) -> None:
        self.body = body
        self._assignments: dict[int, list[Statement]] = defaultdict(list)
        for _, statement in body.points():
            if statement.dest and not statement.dest.projection:
                self._assignments[statement.dest.local].append(statement)
        self._borrows: dict[int, Access | None] = {}
        for local in self._assignments:  # in the order of the blocks, so that a long chain needs no deep recursion
            self.borrowed(local)

    def access(self, operand: Operand) -> Access | None:
        if (place := operand.place) is None:
            return None
        is_mutable = self.body.type_of(place).startswith("&mut ")
        if borrowed := self.borrowed(place.local):
            return Access(borrowed.local, borrowed.fields + place.fields, False, is_mutable)
        return Access(place.local, place.fields, operand.moved and not is_mutable, is_mutable)

    def borrowed(self, local: int) -> Access | None:
        """What a local borrows, if it is assigned once. A method that gives back its own `&mut self` borrows that."""
        if local not in self._borrows:
            self._borrows[local] = None
            own, kind = self._assignments.get(local, []), self.body.types.get(local, "")
            if local and len(own) == 1 and kind.startswith("&") and own[0].operands:
                statement, first = own[0], own[0].operands[0]
                is_same = self.body.operand_type(first) == kind
                is_chained = statement.kind == "call" and is_same and kind.startswith("&mut ")
                is_borrow = statement.kind == "ref" and first.place and not _is_of_error(first.place)
                if is_borrow or is_chained or (statement.kind == "use" and is_same):
                    self._borrows[local] = self.access(first)
        return self._borrows[local]

    def is_parameter(self, local: int) -> bool:
        return local > 0 and local not in self._assignments

    def uses(self, start: Point | None, local: int, fields: Fields) -> Iterator[Use]:
        """Of the value that this part of a local has after `start`, or at the entry.

        The search ends where it is moved, dropped, overwritten or lent mutably to a call. An `Err` holds none of it.
        """
        todo = self._after(start) if start else [Point(self.body.entry, 0)]
        seen = set(todo)
        while todo:
            statement, goes_on = self.body[point := todo.pop()], True
            is_lent = self.is_parameter(local) and self.body.types.get(local, "").startswith("&mut ")
            if statement.kind == "unknown" or (statement.kind == "return" and (local == 0 or is_lent)):
                yield Use(point, -1, fields)
            dest = statement.dest
            only_borrows = statement.kind != "call" and dest and not dest.projection and self.borrowed(dest.local)
            for number, operand in enumerate(() if only_borrows else statement.operands):
                access = self.access(operand)
                if access is None or access.local != local or (operand.place and _is_of_error(operand.place)):
                    continue
                if covers := access.covers(fields):
                    is_taken = access.moved or (access.mutable and statement.kind == "call")
                    goes_on &= not is_taken and statement.kind != "drop"
                is_read = statement.kind not in ("drop", "discriminant", "switch", "assert")
                if is_read and (covers or access.fields[: len(fields)] == fields):
                    yield Use(point, number, fields[len(access.fields) :], not covers)
            if goes_on and dest != Place(local):
                new = [after for after in self._after(point) if after not in seen]
                todo += new
                seen.update(new)

    def definitions(self, point: Point, local: int) -> set[Point | None]:
        """The assignments of the whole local that reach a point. None stands for the entry."""
        found: set[Point | None] = set()
        todo, seen = [point], {point}
        while todo:
            block, number = todo.pop()
            if number == 0 and block == self.body.entry:
                found.add(None)
            for before in [Point(block, number - 1)] if number else self._ends_before[block]:
                if self.body[before].dest == Place(local) or self.body[before].kind == "unknown":
                    found.add(before)
                elif before not in seen:
                    seen.add(before)
                    todo.append(before)
        return found

    def _after(self, point: Point) -> list[Point]:
        block = self.body.blocks[point.block]
        if point.number + 1 < len(block.statements):
            return [Point(point.block, point.number + 1)]
        return [Point(name, 0) for name in block.successors if name in self.body.blocks]

    @cached_property
    def _ends_before(self) -> dict[str, list[Point]]:
        ends = defaultdict(list)
        for name, block in self.body.blocks.items():
            for after in block.successors:
                ends[after].append(Point(name, len(block.statements) - 1))
        return ends


@per_snapshot
def chains_of(snapshot: Snapshot, node: int) -> Chains | None:
    body = body_of(snapshot, node)
    return Chains(body) if body else None


def _is_of_error(place: Place) -> bool:
    return any(step in _ERRORS for step in place.projection)
