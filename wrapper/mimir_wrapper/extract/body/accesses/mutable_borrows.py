"""What becomes of a mutable borrow: that of a field, or one that a function of the workspace has returned.

    fn log_mut(&mut self) -> &mut Vec<Entry> { &mut self.log }      the borrow of `log` is returned
    door.log_mut().push(entry)                                      the call's result is written through

A borrow is followed through the locals whose type can hold one, without regard to the order of statements.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler.statements import Statement
from mimir_wrapper.extract.body.accesses.fields import Use
from mimir_wrapper.extract.body.local_types import BodyTypes
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.kinds import Borrow
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traversal import reachable

_VIEWS = re.compile(r".*(Mut|Entry)#")  # such as `IterMut`


class MutableBorrows:
    def __init__(self, types: BodyTypes, *, is_closure: bool) -> None:
        self._types, self._is_closure = types, is_closure
        self._fields: list[tuple[Sequence[Use], int]] = []
        self._calls: dict[int, int] = {}

    def field(self, statement: Statement, uses: Sequence[Use]) -> None:
        if statement.kind == "ref" and statement.name.endswith("mut") and statement.dest:
            self._fields.append((uses, statement.dest.local))

    def call(self, block: int, statement: Statement) -> None:
        if statement.dest and self._holds(statement.dest.local):
            self._calls[block] = statement.dest.local

    def outcomes(self) -> tuple[set[Use], dict[int, Borrow]]:
        """The borrows of fields that are returned, and by block, what becomes of a call's result."""
        can_return = not self._is_closure and self._holds(0)
        if not self._calls and not (can_return and self._fields):
            return set(), {}
        flows: dict[int, list[int]] = defaultdict(list)
        written = {0}
        for statement in (line.statement for block in self._types.body.blocks.values() for line in block.lines):
            written.update(self._written(statement))
            if statement.dest and self._holds(statement.dest.local):
                for local in self._read(statement):
                    flows[local].append(statement.dest.local)

        def outcome(start: int) -> Borrow | None:
            holders = set(reachable([start], flows.__getitem__))
            return Borrow.RETURNED if can_return and 0 in holders else Borrow.WRITTEN if holders & written else None

        returned = {use for uses, local in self._fields if outcome(local) == Borrow.RETURNED for use in uses}
        return returned, {block: found for block, local in self._calls.items() if (found := outcome(local))}

    def _read(self, statement: Statement) -> list[int]:
        places = [operand.place for operand in statement.operands]
        places += [statement.place] if statement.kind == "ref" and statement.name.endswith("mut") else []
        return [place.local for place in places if place]

    def _written(self, statement: Statement) -> Iterator[int]:
        """As for a field, it is enough that other code gets the `&mut`."""
        dest = statement.dest
        is_store = dest is not None and any(elem.kind == mir.DEREF for elem in dest.projection)
        if dest and is_store:
            yield dest.local
        passes_on = dest is not None and self._holds(dest.local) and not is_store
        if is_store or statement.kind in ("call", "tailcall", "closure", "struct"):
            for place in filter(None, (operand.place for operand in statement.operands)):
                given = self._types.place(place)
                if _holds_borrow(given) and (not passes_on or (given.kind == t.REF and statement.kind == "call")):
                    yield place.local

    def _holds(self, local: int) -> bool:
        return _holds_borrow(self._types.locals.get(local, t.ANY_TY))


def _holds_borrow(term: Ty) -> bool:
    if term.kind in (t.REF, t.PTR):
        return term.name == "mut"
    is_view = term.kind == t.ADT and _VIEWS.fullmatch(term.name) is not None
    return is_view or (term.kind in (t.ADT, t.TUPLE, t.ARRAY) and term.size < 64 and any(map(_holds_borrow, term.args)))
