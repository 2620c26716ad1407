"""Which parts of a type are plain data, as `runtime/values.rs` will find when the program is compiled."""

from collections.abc import Iterator

from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.trace.capture.declarations import Declarations
from mimir_wrapper.trace.capture.rewriting import has_safe_fields
from mimir_wrapper.traits.catalog import LANG_PREFIXES

_LEAVES = ("String", "Path", "PathBuf", "OsStr", "OsString", "CStr", "CString", "Duration", "Ordering", "IpAddr")
_SINGLE = ("Box", "Rc", "Arc", "Cow", "Vec", "VecDeque", "BTreeSet", "HashSet", "Option", "Range")
# For each of std's plain types, how many of its arguments it shows.
_STD = (
    dict.fromkeys((*_LEAVES, "SocketAddr", "PhantomData"), 0)
    | dict.fromkeys(_SINGLE, 1)
    | dict.fromkeys(("BTreeMap", "HashMap", "Result"), 2)
)
_LONGEST_TUPLE = 12
_MOST_PARTS = 10_000


def parts(declarations: Declarations, term: Ty) -> Iterator[tuple[Ty, bool]]:
    """The type and each type inside it that would be shown, and whether it is plain."""
    seen, todo = {term}, [term]
    while todo and len(seen) < _MOST_PARTS:  # a type can hold ever larger instances of itself
        inner = _inside(declarations, part := todo.pop(0))
        yield part, inner is not None
        todo += [each for each in dict.fromkeys(inner or ()) if each not in seen]
        seen.update(inner or ())


def name_of(term: Ty) -> str:
    """Without paths and arguments."""
    if term.kind in (t.ADT, t.DYN):
        name = moniker.split(term.name)[2].removesuffix("#").rpartition("/")[2] if term.name else "Send"
        return f"`{'dyn ' * (term.kind == t.DYN)}{name}`"
    return {t.PTR: "a raw pointer", t.FN_PTR: "a function pointer", t.TUPLE: "a long tuple"}.get(term.kind, "a type")


def _inside(declarations: Declarations, term: Ty) -> tuple[Ty, ...] | None:
    if term.kind in (t.PRIM, t.REF, t.SLICE, t.ARRAY):
        return term.args[:1]
    if term.kind == t.TUPLE:
        return term.args if len(term.args) <= _LONGEST_TUPLE else None
    if term.kind != t.ADT:
        return None
    if moniker.prefix(term.name) in LANG_PREFIXES:
        shown = _STD.get(name_of(term).strip("`"))
        return None if shown is None else term.args[:shown]
    written, adt = declarations.written(term.name), declarations.catalog.get(term.name, Adt)
    if not written or not adt or not has_safe_fields(written[0].tokens, written[1]):
        return None
    arguments = dict(zip(adt.params, term.args, strict=False))
    return tuple(t.substitute(field.ty, arguments) for variant in adt.variants for field in variant.fields)
