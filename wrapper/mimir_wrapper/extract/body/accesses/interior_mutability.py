"""Changes made through a shared reference to a field: cells, locks and atomics.

A value is followed from the field that it was borrowed from, through moves, reborrows and library calls that hand
back a view of their receiver. Taking a lock is not yet a change. Writing through its guard is, and so is letting the
guard out of sight.
"""

import re
from typing import NamedTuple

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler.mir import Line
from mimir_wrapper.extract.body.accesses.fields import Fields, Use
from mimir_wrapper.extract.body.callees import Resolved
from mimir_wrapper.extract.body.local_types import BodyTypes
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Impl
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import lang_items

# By name, so that the cells and locks of parking_lot, tokio, once_cell and the like count too.
_CELLS = re.compile(r"Atomic\w*|(Ref|Once|Unsafe|SyncUnsafe)?Cell|Once(Lock|Box)?|(Reentrant|Fair)?Mutex|RwLock")
_LOOKS = re.compile(
    r"get|(try_)?borrow(_unguarded)?|(try_|blocking_)?read\w*|load\w*|is_\w+|wait\w*|as_\w+|initialized"
)
_LOCKS = re.compile(r"(try_|blocking_)?(lock|write|borrow_mut|upgradable_read)\w*")


class Trail(NamedTuple):
    uses: tuple[Use, ...]
    is_guard: bool = False


class Interior:
    def __init__(self, fields: Fields, types: BodyTypes, captured: dict[str, list[Trail | None]]) -> None:
        self.fields, self.types, self.catalog, self._captured = fields, types, types.catalog, captured
        self._trails: dict[int, Trail] = {}

    def assignment(self, line: Line, uses: list[Use]) -> None:
        statement = line.statement
        if statement.dest is None or not (uses or self._trails or self.types.key in self._captured):
            return
        if statement.kind not in ("use", "ref", "cast"):
            self._escape([self._trail(operand.place) for operand in statement.operands if operand.kind == mir.MOVE])
            return
        source = statement.place or statement.operands[0].place
        inherited = self._trail(source)
        trail = inherited if inherited and (inherited.is_guard or not uses) else Trail(tuple(uses)) if uses else None
        if statement.dest.local == 0 or statement.dest.projection:
            self._escape([trail] if statement.kind == "use" and statement.operands[0].kind == mir.MOVE else [])
        elif trail:
            self._trails[statement.dest.local] = trail

    def closure(self, line: Line, key: str) -> None:
        self._captured[key] = [self._trail(operand.place) for operand in line.statement.operands]

    def call(self, line: Line, callee: Ty | None, resolved: Resolved | None) -> None:
        operands, dest = line.statement.operands[1:], line.statement.dest
        trails = [self._trail(operand.place) for operand in operands]
        if not any(trails) or dest is None:
            return
        if (
            callee is None
            or resolved is None
            or (self.catalog.is_own(resolved.target or "") and not self._derefs(resolved))
        ):
            self._escape(trails)
            return
        trail, function = trails[0], resolved.function
        if trail is None:
            return
        if trail.is_guard and function.owner == lang_items.DEREF_MUT:
            self.fields.change_inside(trail.uses)
            return
        impl = self.catalog.get(function.owner, Impl)
        cell = impl.path.rpartition("::")[2] if impl and not impl.trait else ""
        if _CELLS.fullmatch(cell) and function.inputs and function.inputs[0].name != "mut":
            if _LOCKS.fullmatch(function.name):
                trail = Trail(trail.uses, is_guard=True)
            elif function.inputs[0].kind == t.REF and (not _LOOKS.fullmatch(function.name) or "Unsafe" in cell):
                self.fields.change_inside(trail.uses)
                return
        elif function.owner == lang_items.DEREF:
            trail = Trail(trail.uses)
        output = self.types.place(dest)
        if not output.kinds <= {t.PRIM, t.TUPLE} and (function.name != "clone" or output.name in lang_items.POINTERS):
            if dest.local == 0:
                self._escape([trail])
            self._trails[dest.local] = trail

    def _derefs(self, resolved: Resolved) -> bool:
        return bool(resolved.impl and resolved.impl.trait and resolved.impl.trait.name == lang_items.DEREF)

    def _escape(self, trails: list[Trail | None]) -> None:
        for trail in trails:
            if trail and trail.is_guard:
                self.fields.change_inside(trail.uses)

    def _trail(self, place: mir.Place | None) -> Trail | None:
        if place is None:
            return None
        if place.local == 1 and (captures := self._captured.get(self.types.key)):
            number = next((int(elem.name) for elem in place.projection if elem.kind == mir.FIELD), len(captures))
            return captures[number] if number < len(captures) else None
        return self._trails.get(place.local)
