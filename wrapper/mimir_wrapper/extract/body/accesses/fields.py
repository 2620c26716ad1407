"""Reads and writes of fields."""

from collections.abc import Sequence
from typing import NamedTuple

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler.mir import Line
from mimir_wrapper.compiler.statements import Place
from mimir_wrapper.compiler.tokens import OPENERS, plain
from mimir_wrapper.extract.body.recorder import Recorder
from mimir_wrapper.extract.function_facts import Stub, Where, origin_of
from mimir_wrapper.extract.source_map.spans import Picker, field_name
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt
from mimir_wrapper.facts.kinds import Access, EdgeKind, NodeKind, Origin
from mimir_wrapper.facts.types import Ty

_MUTABLE_BORROWS = ("mut", "raw mut")


class Use(NamedTuple):
    source: str
    field: str
    where: Where
    block: str


class Fields:
    """Collects the accesses of a function and its closures, since a closure can change what its parent borrowed."""

    def __init__(self) -> None:
        self.accesses: dict[Use, Access] = {}
        self.returned: set[Use] = set()  # the mutable borrows that the function gives to its caller

    def statement(self, out: Recorder, line: Line) -> list[Use]:
        """Returns the fields that its one borrowed or copied place lies in, up to the first dereference."""
        statement, found = line.statement, []
        if statement.dest and statement.dest.projection:
            self._place(out, line, statement.dest, writes=True)
        if statement.place and statement.place.projection and statement.kind != "drop" and statement.name != "fake":
            found = self._place(out, line, statement.place, writes=statement.name in _MUTABLE_BORROWS)
        for operand in statement.operands:
            if operand.place and operand.place.projection:
                found = self._place(out, line, operand.place, writes=False)
        return found

    def literal(self, out: Recorder, line: Line, constructor: Ty) -> None:
        adt, variant = constructor.args[0], constructor.name
        record = out.catalog.get(adt.name, Adt)
        fields = [field.name for field in out.types.fields(adt, variant)]
        if record and record.is_union and (own := out.placer.tokens(line.span)):
            # MIR prints a union's first field, whichever one is given.
            at = {name: _initialised(name, out)(out.placer.file.words, *own) for name in fields}
            fields = [name for name in fields if at[name] is not None]
        for name in fields:
            if key := self._key(out, adt, variant, name):
                self.accesses[Use(out.source, key, out.where(line, None, _initialised(name, out)), out.block)] = (
                    Access.INIT
                )

    def change_inside(self, uses: Sequence[Use]) -> None:
        for use in uses:
            if self.accesses.get(use) != Access.WRITE:
                self.accesses[use] = Access.INTERIOR

    def sites(self) -> list[tuple[Use, EdgeKind, Access]]:
        """One per place in the source and block. An op-assignment reads and writes there, and counts as a write."""
        best: dict[tuple[str, str, Where], tuple[Use, EdgeKind, Access]] = {}
        for use, access in self.accesses.items():
            earlier = best.get(use[:3])
            if earlier is None or (earlier[2] == Access.READ and access != Access.READ and not use.where.in_macro):
                best[use[:3]] = (use, EdgeKind.READS_FIELD if access == Access.READ else EdgeKind.WRITES_FIELD, access)
            elif earlier[2] != access and (use.where.in_macro or not use.where.named):
                best[use.source + access, use.field, use.where] = (use, _kind(access), access)
        kept = {(use[:3], access) for use, _, access in best.values()}
        return [(use, _kind(access), access) for use, access in self.accesses.items() if (use[:3], access) in kept]

    def _place(self, out: Recorder, line: Line, place: Place, *, writes: bool) -> list[Use]:
        if not any(elem.kind == mir.FIELD for elem in place.projection):
            return []
        types, projection, direct = out.types.along(place), place.projection, True
        outermost: list[Use] = []
        is_operator = line.statement.kind == "op"
        for index in range(len(projection) - 1, -1, -1):
            direct &= projection[index].kind != mir.DEREF
            if projection[index].kind != mir.FIELD:
                continue
            variant = projection[index - 1].name if index and projection[index - 1].kind == mir.VARIANT else ""
            number = int(projection[index].name)
            for adt in types[index].args if types[index].kind == t.EITHER else (types[index],):
                fields = out.types.fields(adt, variant)
                if number < len(fields) and (key := self._key(out, adt, variant, fields[number].name)):
                    pick = field_name(fields[number].name, leftmost=writes or is_operator)
                    use = Use(out.source, key, out.where(line, None, pick), out.block)
                    if writes and direct:
                        self.accesses[use] = Access.WRITE
                    else:
                        self.accesses.setdefault(use, Access.READ)
                    outermost += [use] if direct or not outermost else []
        return outermost

    def _key(self, out: Recorder, adt: Ty, variant: str, name: str) -> str | None:
        origin, record = origin_of(out.catalog, adt.name), out.catalog.record(adt.name)
        if origin == Origin.LANG or record is None:
            return None
        key = moniker.field(adt.name, variant, name)
        path = "::".join(filter(None, (record.path, variant, name)))
        out.refer(key, Stub(NodeKind.FIELD, name, path, "::".join(path.split("::")[-2:]), origin))
        return key


def _kind(access: Access) -> EdgeKind:
    return EdgeKind.READS_FIELD if access == Access.READ else EdgeKind.WRITES_FIELD


def _initialised(name: str, out: Recorder) -> Picker:
    def pick(words: list[str], first: int, last: int) -> int | None:
        partner = out.placer.file.tokens.partner
        if words is not out.placer.file.words or words[last] != "}":
            return None
        at = partner.get(last, last) + 1
        while at < last:
            if plain(words[at]) == name and words[at - 1] in "{,]" and words[at + 1] in ":,}":
                return at
            at = partner[at] + 1 if words[at] in OPENERS else at + 1
        return None

    return pick
