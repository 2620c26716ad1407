"""What the lenses answer. Lines and columns count from 0, and columns in code points."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

from mimir_wrapper.facts.kinds import Access, NodeKind, Via

MAX_ITEMS = 10_000  # no answer lists more; its `total` still counts them all
Item = TypeVar("Item")


@dataclass(frozen=True)
class Answer(Generic[Item]):
    items: tuple[Item, ...]
    total: int  # before the limit
    possible: int = 0  # how many items rest on possible links alone, whether or not they were asked for
    widened: tuple[str, ...] = ()  # the functions on the way whose generic arguments passed a limit
    folded: int = 0  # how many items are left out, and not counted, because an attribute macro made them


class Span(NamedTuple):
    """A range in the text `<dump>/sources/<revision>`, which is what `file` held when it was compiled."""

    file: str
    revision: str
    start_line: int
    start_col: int
    end_line: int
    end_col: int


class Position(NamedTuple):
    file: str
    revision: str
    line: int
    col: int


class Symbol(NamedTuple):
    id: str  # the moniker
    kind: NodeKind
    name: str
    path: str
    label: str
    span: Span | None  # None outside the workspace, but for a dependency that was dumped
    name_span: Span | None
    test: bool
    generated: bool
    library: bool = False  # of such a dependency
    unmet: str = ""  # of an item that cfg removed: the part of its cfg predicate that is false
    ignored: bool = False  # a test under #[ignore]

    @property
    def outside(self) -> bool:
        return self.library or self.span is None


class CallSite(NamedTuple):
    span: Span
    via: Via
    evidenced: bool


class Call(NamedTuple):
    """A caller, a callee or a target. The sites always lie in the caller."""

    symbol: Symbol
    sites: tuple[CallSite, ...]

    @property
    def evidenced(self) -> bool:
        return any(site.evidenced for site in self.sites)


class FieldSite(NamedTuple):
    span: Span
    access: Access
    accessor: str = ""  # the label of the function that is called here, and returns the `&mut` that is written through


class FieldUse(NamedTuple):
    symbol: Symbol
    sites: tuple[FieldSite, ...]


class Direction(StrEnum):
    FORWARD = "forward"
    BACKWARD = "backward"


class Reached(NamedTuple):
    symbol: Symbol
    depth: int
    evidenced: bool


class CallerCount(NamedTuple):
    """Distinct functions. All but `possible` count evidenced links only."""

    callers: int
    by_via: dict[Via, int]  # each caller stands once, under the most direct via that it has
    in_tests: int
    possible: int  # further callers, with possible links only


class Lensed(NamedTuple):
    """A place in a file that gets lenses. Several symbols share one where a macro or two crates compile it."""

    span: Span  # the name
    symbols: tuple[Symbol, ...]  # functions, or fields


class DynamicSite(NamedTuple):
    span: Span
    via: Via  # dyn, generic or fn_ptr
    test: bool


class FileLenses(NamedTuple):
    functions: tuple[Lensed, ...]
    fields: tuple[Lensed, ...]
    sites: tuple[DynamicSite, ...]
    removed: tuple[Lensed, ...]  # the functions that no unit compiles


class MirBlock(NamedTuple):
    name: str  # `3`, or `c1.3` in the function's first closure
    fingerprint: str
    terminator: str  # its kind
    successors: tuple[str, ...]
    callee: str | None  # a label
    lines: tuple[str, ...]  # the statements, then the terminator
    spans: tuple[Span, ...]  # where they begin, each once; a call has its site's range, and the rest are empty ranges
    branches: tuple[tuple[str, str], ...] = ()  # of a switch: each value or variant, and the block that it leads to
    destination: str | None = None  # of a call: the place that gets its result
    variable: str | None = None  # ... and that place's name in the source


class Mir(NamedTuple):
    symbol: Symbol
    fingerprint: str
    exact: str
    blocks: tuple[MirBlock, ...]
    total: int  # blocks, before the limit


class PictureNode(NamedTuple):
    symbol: Symbol
    crate: str
    module: str  # its path, from the crate's name
    depth: int  # 0 at the centre, and negative among the callers
    more_callers: int  # not in the picture
    more_callees: int


class PictureEdge(NamedTuple):
    caller: str  # monikers
    callee: str
    site: CallSite  # the most direct one
    sites: int


class Picture(NamedTuple):
    nodes: tuple[PictureNode, ...]
    edges: tuple[PictureEdge, ...]
    truncated: bool
