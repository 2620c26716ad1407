"""Where each boxed future or closure in a body comes from.

`async_trait` gives every method the type `Pin<Box<dyn Future>>`, so that cannot tell whose body an `.await` resumes.
But the box is nearly always made by the callee and returned straight to the caller. This follows it through the locals
of one body, whatever their order. A box that is a parameter or a field, or that could be swapped through a `&mut`, is
not followed, and stays one among all objects of its type.
"""

from collections import defaultdict

from mimir_wrapper.compiler.mir import Line
from mimir_wrapper.compiler.statements import DEREF, FUNCTION, Place, Statement
from mimir_wrapper.extract.body.local_types import BodyTypes
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function
from mimir_wrapper.facts.types import Ty, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.catalog import LANG_PREFIXES

_PASSING_ON = frozenset({"into_future", "new_unchecked", "new", "as_mut", "as_ref", "deref", "deref_mut", "into_pin"})


class Boxes:
    def __init__(self, types: BodyTypes) -> None:
        self._types = types
        self._objects = {local: dyn for local, value in types.locals.items() if (dyn := _pointee(value))}
        self._sources: dict[int, list[int | Line]] = defaultdict(list)  # other locals, calls and coercions
        self._unknown = set(range(1, types.body.arguments + 1))
        self._callees: dict[int, list[Ty]] = {}  # by the identity of a call's line
        self._escaping: set[int] = set()
        if self._objects:
            for block in types.body.blocks.values():
                for line in block.lines:
                    self._read(line)
            self._unknown.update(each for local in self._escaping for each in self._upstream(local))

    def called(self, line: Line, callees: list[Ty]) -> None:
        if self._objects:
            self._callees[id(line)] = callees

    def narrowed(self, place: Place, part: Ty) -> Ty:
        """A call or drop of the box in `place`, tied to the calls that made it if nothing else can have."""
        origins = self._origins(place.local) if self._is_followed(place) else []
        if not origins or any(origin.kind != obligation.RESULT for origin in origins):
            return part
        dyn = self._types.types.settled(self._objects[place.local])
        return ty(obligation.RETURNED, "", (part, dyn, *(origin.args[0] for origin in origins)))

    def returned(self) -> list[Ty]:
        """The types and RESULTs behind the box that the body returns; none unless all are known."""
        return self._origins(0) if 0 in self._objects else []

    def _read(self, line: Line) -> None:
        statement = line.statement
        dest, given = statement.dest, [each.place for each in statement.operands if each.place]
        if statement.kind == "ref" and statement.place:
            given = [statement.place]
        if dest and dest.local in self._objects:
            if dest.projection:
                self._unknown.add(dest.local)
                self._escaping.add(dest.local)
            elif len(given) == 1 and self._is_followed(given[0]) and self._passes_on(statement):
                self._sources[dest.local].append(given[0].local)
                return
            elif statement.kind == "call" or (statement.kind == "cast" and statement.name == "Unsize"):
                self._sources[dest.local].append(line)
            else:
                self._unknown.add(dest.local)
        if given and given[0].local in self._objects and self._callee(statement).owner in lang_items.RUN_TRAITS:
            given = given[1:]
        for place in given:
            borrows = statement.kind == "ref" and "mut" in statement.name
            if place.local in self._objects and (borrows or _lends_pointer(self._types.locals[place.local])):
                self._escaping.add(place.local)

    def _is_followed(self, place: Place) -> bool:
        return place.local in self._objects and all(elem.kind == DEREF for elem in place.projection)

    def _passes_on(self, statement: Statement) -> bool:
        if statement.kind == "call":
            return self._callee(statement).name in _PASSING_ON
        return statement.kind in ("use", "ref") or (statement.kind == "cast" and statement.name == "Unsize")

    def _callee(self, statement: Statement) -> Function:
        """If it is one of std's."""
        if statement.kind == "call" and statement.operands[0].kind == FUNCTION:
            for value in self._types.values(statement.operands[0].term):
                if moniker.prefix(value.name) in LANG_PREFIXES:
                    return self._types.catalog.get(value.name, Function) or Function()
        return Function()

    def _upstream(self, local: int) -> list[int]:
        found = [local]
        for each in found:
            found += {source for source in self._sources.get(each, ()) if isinstance(source, int)}.difference(found)
        return found

    def _origins(self, local: int) -> list[Ty]:
        upstream, origins = self._upstream(local), []
        if not self._unknown.isdisjoint(upstream):
            return []
        for line in (source for each in upstream for source in self._sources[each] if isinstance(source, Line)):
            if line.statement.kind == "cast":
                origins.append(_inside(self._types.types.settled(self._types.operand(line.statement.operands[0]))))
            else:
                origins += [ty(obligation.RESULT, "", (c,)) for c in self._callees.get(id(line), ())] or [t.ANY_TY]
        return [] if any(origin.kind in (t.ANY, t.DYN) for origin in origins) else list(dict.fromkeys(origins))


def _is_pointer(value: Ty) -> bool:
    return value.kind == t.REF or (value.kind == t.ADT and value.name in lang_items.POINTERS)


def _pointee(value: Ty) -> Ty | None:
    """The future or closure object that a value points to, through any number of pointers."""
    if t.DYN not in value.kinds:
        return None
    while _is_pointer(value):
        value = value.args[0]
    return value if value.kind == t.DYN and value.name in lang_items.RUN_TRAITS else None


def _inside(pointer: Ty) -> Ty:
    """What a coercion of this pointer erases."""
    if pointer.name == lang_items.PIN:
        pointer = pointer.args[0]
    return pointer.args[0] if _is_pointer(pointer) else t.ANY_TY


def _lends_pointer(value: Ty) -> bool:
    """Whether its holder could point another local's box at a different object."""
    while _is_pointer(value):
        if value.kind == t.REF and value.name == "mut" and value.args[0].kind != t.DYN:
            return True
        value = value.args[0]
    return False
