"""The facts of one function with its closures, in a form that stays true when the function moves."""

import msgspec

from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.decls import Adt, Function, Trait
from mimir_wrapper.facts.kinds import NodeKind, Origin
from mimir_wrapper.traits.catalog import LANG_PREFIXES, Catalog


class Where(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """With no `file`, it lies in the function's own text, and lines count from the first of that."""

    line: int
    column: int
    end_line: int
    end_column: int
    in_macro: bool = False
    named: bool = False
    file: str | None = None


class Site(msgspec.Struct, array_like=True, frozen=True, gc=False):
    source: str
    target: str | None
    kind: str
    how: str
    where: Where
    block: str
    obligation: str | None = None
    handed: tuple[str, ...] | None = None
    other_blocks: tuple[str, ...] = ()
    borrow: str | None = None
    generated: bool = False


class Closure(msgspec.Struct, array_like=True, frozen=True, gc=False):
    moniker: str
    parent: str
    name: str
    where: Where


class Stub(msgspec.Struct, array_like=True, frozen=True, gc=False):
    kind: NodeKind
    name: str
    path: str
    label: str
    origin: Origin
    foreign: bool = False
    implements: str | None = None


class Tally(msgspec.Struct, omit_defaults=True):
    bodies: int = 0
    callees: int = 0
    workspace_callees: int = 0
    missing_bodies: list[str] = []
    unparsed_lines: list[str] = []
    unresolved_callees: list[str] = []
    unresolved_paths: list[str] = []
    library_bounds: list[tuple[str, str]] = []  # a dependency's prefix, and a trait under which it is handed a type
    gaps: list[tuple[str, str]] = []  # a function's moniker, and one of the lines above that lies in it

    def losses(self) -> list[str]:
        return [*self.missing_bodies, *self.unparsed_lines, *self.unresolved_callees, *self.unresolved_paths]

    def add(self, other: "Tally") -> None:
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))


class FunctionFacts(msgspec.Struct):
    sites: list[Site] = []
    closures: list[Closure] = []
    uses: list[tuple[str, str]] = []
    casts: list[tuple[str, str]] = []  # a body, and an enum that it casts to an integer
    stubs: dict[str, Stub] = {}
    body: str = ""  # the payload
    exact: str = ""
    blocks: list[str] = []  # their payloads, in the order of the body's
    branches: dict[str, str] = {}  # by block, for each switch
    variables: dict[str, str] = {}  # by block, for each call whose result goes straight to a variable
    constants: dict[str, str] = {}  # by block, for each that names a bool or makes a closure
    inputs: dict[str, str] = {}  # by closure, for each that takes a struct or an enum
    tally: Tally = msgspec.field(default_factory=Tally)


def origin_of(catalog: Catalog, key: str) -> Origin:
    if catalog.is_own(key):
        return Origin.LOCAL
    return Origin.LANG if moniker.prefix(key) in LANG_PREFIXES else Origin.LIBRARY


def stub_for(catalog: Catalog, key: str) -> Stub | None:
    """For an item that has a record of its own."""
    record = catalog.record(key)
    if record is None:
        return None
    *_, owner, name = ["", *record.path.split("::")]
    if isinstance(record, Function):
        member = NodeKind.TRAIT_METHOD if catalog.get(record.owner, Trait) else NodeKind.METHOD
        kind = NodeKind.CONST if record.is_value else member if record.owner else NodeKind.FN
        label = f"{owner}::{name}" if record.owner or not catalog.is_own(key) else name
        return Stub(kind, name, record.path, label, origin_of(catalog, key), record.foreign)
    if isinstance(record, Adt):
        is_struct = [variant.name for variant in record.variants] == [""]
        kind = NodeKind.UNION if record.is_union else NodeKind.STRUCT if is_struct else NodeKind.ENUM
    else:
        kind = NodeKind.TRAIT if isinstance(record, Trait) else NodeKind.TYPE_ALIAS
    return Stub(kind, name, record.path, name, origin_of(catalog, key))
