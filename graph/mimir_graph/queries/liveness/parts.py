"""Fields that nothing reads and variants that nothing makes, and those of them that the program still depends on."""

import re

import numpy as np

from mimir_graph.facts import EDGE, HOW, TYPES, UNKNOWN, Flag
from mimir_graph.queries.dependence.names import self_types, with_renamed
from mimir_graph.queries.dependence.texts import spelled, spelling, with_names
from mimir_graph.queries.liveness.needs import to_run
from mimir_graph.queries.support.declared import declaration
from mimir_graph.room.blas import pattern
from mimir_graph.room.edges import EdgeClass, room
from mimir_graph.room.index import Ints, Mask, distinct, marked
from mimir_graph.room.kernels import reachable
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt
from mimir_wrapper.facts.files import read_source
from mimir_wrapper.facts.kinds import Access, EdgeKind, NodeKind
from mimir_wrapper.facts.source_text import ANY_CAST, ANY_LAYOUT, MEASURED

_ASSIGNMENT = re.compile(r"\s*(?:[-+*/%^&|]|<<|>>)?=[^=>]")
# The types of std that, when dropped, only free memory and drop their type arguments.
_PLAIN = re.compile(
    r"(?:/|^)(?:String|Vec|VecDeque|Box|Option|Result|Cow|(?:Hash|BTree)(?:Map|Set)|BinaryHeap|LinkedList|PathBuf|Path"
    r"|OsString|OsStr|CString|CStr|Duration|Instant|SystemTime|Range\w*|Bound|Atomic\w*|NonZero\w*|NonNull|Wrapping"
    r"|(?:Ref|Once|Unsafe)?Cell|Mutex|RwLock|Once|OnceLock|Condvar|Ipv?\d?Addr|SocketAddr\w*|Ordering|TypeId|ThreadId"
    r"|Pin|Rc|Arc|Weak|Global|RandomState|Reverse|Infallible|Phantom\w+|\w+Error|Error|ErrorKind)#$"
)
_COUNTS_OWNERS = ("Weak", "downgrade", "strong_count", "try_unwrap", "into_inner", "get_mut")
_ENCODERS = ("Serialize", "Encode", "BorshSerialize", "Serialize_repr")  # which may write a variant as its number


def used_by(snapshot: Snapshot, items: Mask) -> Mask:
    """The fields that these items read, and the variants that they make. A derived `Clone` or `Debug` does neither."""
    sites, relations = snapshot.sites, snapshot.facts.relations
    counted = items & ~(_derived(snapshot, "::Clone::clone") | _derived(snapshot, "::Debug::fmt"))[snapshot.owners]
    reading = (sites["kind"] == EDGE[EdgeKind.READS_FIELD]) | (sites["how"] == HOW[Access.INTERIOR])
    used = marked(sites["target"][reading & counted[sites["source"]]], snapshot.size + 1)[:-1]
    used[relations["target"][counted[relations["source"]]]] = True
    writes = np.flatnonzero((sites["how"] == HOW[Access.WRITE]) & counted[sites["source"]] & ~used[sites["target"]])
    used[[sites["target"][site] for site in writes.tolist() if not _is_assignment(snapshot, site)]] = True
    return used & snapshot.of_kind(NodeKind.FIELD, NodeKind.VARIANT)


def printed(snapshot: Snapshot) -> Mask:
    """The fields that a derived `Debug` shows, where something calls it."""
    debug, sites = _derived(snapshot, "::Debug::fmt"), snapshot.sites
    evidenced = room(snapshot).matrix(EdgeClass.CALL, EdgeClass.FREE)
    called = debug & reachable(evidenced, np.flatnonzero(snapshot.functions & ~debug))[: snapshot.size]
    return marked(sites["target"][called[sites["source"]]], snapshot.size + 1)[:-1] & snapshot.of_kind(NodeKind.FIELD)


def in_fixed_layout(snapshot: Snapshot) -> Mask:
    """The fields and variants of a type that has a `repr`, or that is measured, transmuted, cast or given to C."""
    needs, parents = to_run(snapshot), snapshot.nodes["parent"]
    data = snapshot.of_kind(*TYPES, NodeKind.TYPE_ALIAS, NodeKind.FIELD, NodeKind.VARIANT)
    is_data = marked(np.flatnonzero(data), needs.size)

    def used_in(items: Ints) -> Mask:
        used = np.append(needs.target[marked(items, needs.size)[needs.source]], self_types(snapshot)[parents[items]])
        return marked(used, needs.size)[: snapshot.size] & data

    words = [word.removeprefix(MEASURED) for word in spelled(snapshot).words if word.startswith(MEASURED)]
    measured = with_names(snapshot, with_renamed(snapshot, words)) & data & ~snapshot.of_kind(NodeKind.FIELD)
    measured |= used_in(np.append(spelling(snapshot, ANY_LAYOUT), np.flatnonzero(snapshot.has(Flag.FOREIGN))))
    measured |= used_in(spelling(snapshot, ANY_CAST)) & snapshot.of_kind(NodeKind.ENUM, NodeKind.VARIANT)
    relations = snapshot.facts.relations
    measured[relations["target"][relations["kind"] == EDGE[EdgeKind.CASTS]]] = True
    inner = is_data[needs.source] & is_data[needs.target]
    inside = pattern(needs.source[inner], needs.target[inner], snapshot.size, snapshot.size)
    represented = marked(spelling(snapshot, "repr"), snapshot.size) | snapshot.of_kind(NodeKind.UNION)
    represented &= snapshot.of_kind(*TYPES)
    numbered = marked(spelling(snapshot, *_ENCODERS), snapshot.size)[parents] & snapshot.of_kind(NodeKind.VARIANT)
    fixed = reachable(inside, np.flatnonzero(measured)) | represented[parents] | represented[parents][parents]
    return np.asarray(np.asarray(fixed | numbered) & snapshot.of_kind(NodeKind.FIELD, NodeKind.VARIANT))


def may_run_drop(snapshot: Snapshot, fields: Ints) -> Mask:
    """For each field, whether dropping it may do more than free memory. A type that we cannot see into may."""
    dropped = self_types(snapshot)[snapshot.nodes["parent"][_implementing(snapshot, "::Drop::drop")]]
    with_drop = set(snapshot.column("id", dropped[dropped >= 0]))
    counts_owners = bool(len(spelling(snapshot, *_COUNTS_OWNERS)))

    def record_of(key: str) -> Adt | None:
        node = snapshot.node(key)
        return declaration(snapshot, key, Adt) if node is not None and snapshot.flags[node] & Flag.DEFINED else None

    def matters(term: t.Ty, around: set[str]) -> bool:
        """Within the types `around`, a parameter stands for an argument that has been looked at."""
        if term.kind in (t.PRIM, t.REF, t.PTR, t.FN_PTR, t.CONST) or (term.kind == t.PARAM and around):
            return False
        if term.kind == t.ARRAY:
            return matters(term.args[0], around)
        if term.kind not in (t.ADT, t.SLICE, t.TUPLE) or any(matters(each, around) for each in term.args):
            return True
        if term.kind != t.ADT or term.name in around:
            return False
        if record := record_of(term.name):
            around.add(term.name)
            inner = (field.ty for variant in record.variants for field in variant.fields)
            return term.name in with_drop or any(matters(each, around) for each in inner)
        _, version, name = moniker.split(term.name)
        is_shared = counts_owners and name.endswith(("Rc#", "Arc#"))
        return version != moniker.LANG_VERSION or not _PLAIN.search(name) or is_shared

    def of_field(field: int) -> bool:
        parent = snapshot.symbol(holder := snapshot.nodes["parent"].item(field))
        is_variant = parent.kind == NodeKind.VARIANT
        record = record_of(snapshot.symbol(snapshot.nodes["parent"].item(holder)).id if is_variant else parent.id)
        variants = [each for each in (record.variants if record else ()) if each.name == parent.name * is_variant]
        types = [each.ty for variant in variants for each in variant.fields if each.name == snapshot.symbol(field).name]
        return not types or t.PARAM in _owned_kinds(types[0]) or matters(types[0], set())

    return np.array([of_field(field) for field in fields.tolist()], np.bool_)


def _owned_kinds(term: t.Ty) -> set[str]:
    inner = () if term.kind in (t.REF, t.PTR, t.FN_PTR) else term.args[:1] if term.kind == t.ARRAY else term.args
    return {term.kind}.union(*map(_owned_kinds, inner))


def _derived(snapshot: Snapshot, method: str) -> Mask:
    return _implementing(snapshot, method) & snapshot.has(Flag.GENERATED)


@per_snapshot
def _implementing(snapshot: Snapshot, method: str) -> Mask:
    implements = snapshot.nodes["implements"]
    methods = distinct(implements[snapshot.functions & (implements >= 0)])
    methods = methods[snapshot.kinds[methods] != UNKNOWN]
    wanted = methods[[path.endswith(method) for path in snapshot.column("path", methods)]]
    return snapshot.functions & np.isin(implements, wanted)


def _is_assignment(snapshot: Snapshot, site: int) -> bool:
    """A mutable borrow is a `write` too, but whoever gets it can read. Only the source tells the two apart."""
    text, (_, _, line, column) = snapshot.sites["text"][site], snapshot.sites["range"][site].tolist()
    with snapshot.reading():
        revision = snapshot.facts.texts[text][1]  # none for a site in another crate's macro
        lines = _lines(snapshot, revision) if revision else []
        return bool(_ASSIGNMENT.match("\n".join(lines[line : line + 2]), column))
    return False


@per_snapshot
def _lines(snapshot: Snapshot, revision: str) -> list[str]:
    return read_source(snapshot.dump, revision).split("\n")
