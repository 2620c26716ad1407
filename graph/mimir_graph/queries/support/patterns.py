"""What the paths in a rule name.

`*` stands for any part of one name and `**` for any number of names. A path also names all that lies inside it, and a
trait's method names its impls. A sink that is both a field and its getter is the field.
"""

import re
from fnmatch import fnmatchcase

import numpy as np
import pyarrow.compute as pc

from mimir_graph.config import Mistake, Pattern
from mimir_graph.links import Links
from mimir_graph.queries.origins import bad_attributes
from mimir_graph.queries.support.declared import exists_outside
from mimir_graph.queries.support.lookup import TABLE, near_paths, near_tables
from mimir_graph.queries.support.meanings import parse_path
from mimir_graph.queries.tables import all_tables, touching
from mimir_graph.room.index import Ints, Mask, distinct
from mimir_graph.snapshot import Snapshot
from mimir_graph.unmet_cfg import not_compiled
from mimir_wrapper.facts.kinds import Access, NodeKind

MAX_LENGTH = 1_000
_WILD = {"**::": "(?:[^:]+::)*", "**": ".*", "*": "[^:]*"}


def matching(snapshot: Snapshot, pattern: Pattern, among: Mask, wanted: str, *, outside: bool) -> Ints | Mistake:
    """The nodes that a pattern names. Naming nothing is a mistake, so that a rename cannot switch a rule off.

    With `outside`, it may name a function of std or a dependency that nothing calls.
    """
    if len(pattern.text) > MAX_LENGTH:
        return Mistake(pattern.line, f"A path may have at most {MAX_LENGTH:,} characters.")
    path, kinds = parse_path(pattern.text)
    expression = expression_of(path)
    paths = pc.match_substring_regex(snapshot.strings("path"), expression)
    nodes = snapshot.nodes_where(pc.or_kleene(paths, pc.equal(snapshot.strings("label"), pattern.text)))
    nodes = distinct(np.append(nodes, snapshot.implementers.gather(nodes)[1]))
    fitting = nodes[(among & snapshot.of_kind(*kinds))[nodes]]
    if len(fitting):
        fields = fitting[snapshot.of_kind(NodeKind.FIELD)[fitting]]
        return fields if path in snapshot.column("path", fields) else fitting
    if outside and exists_outside(snapshot, expression):
        return nodes[:0]
    if len(nodes) and (unmet := snapshot.column("unmet", nodes))[0] and all(unmet):
        return Mistake(pattern.line, f"`{pattern.text}` is {not_compiled(unmet[0])}.")
    near = [] if len(nodes) else near_paths(snapshot, path)
    hint = f"Did you mean {' or '.join(near[:3])}?" if near else "Paths start with the crate's name."
    return Mistake(pattern.line, f"`{pattern.text}` matches no {wanted}. {hint}")


def matching_tables(snapshot: Snapshot, pattern: Pattern) -> Links | Mistake | None:
    """The accesses that `table:orders`, `table-read:orders` or `table-write:*` names. None for any other pattern."""
    prefix = TABLE.match(pattern.text)
    if prefix is None:
        return None
    for bad in bad_attributes(snapshot)[:1]:
        place = f"{bad.span.file}:{bad.span.start_line + 1}" if bad.span else bad.id
        return Mistake(pattern.line, f"`{pattern.text}` cannot be checked until {place} is mended. {bad.label}")
    tables, wanted = all_tables(snapshot), re.sub(r"[?\[]", r"[\g<0>]", pattern.text[prefix.end() :])
    tables = tables[np.array([fnmatchcase(name, wanted) for name in snapshot.column("name", tables)], np.bool_)]
    if len(tables):
        return touching(snapshot, tables, Access(prefix[1]) if prefix[1] else None)
    near = near_tables(snapshot, pattern.text)
    hint = f"Did you mean {' or '.join(near[:3])}?" if near else "`mimir tables` lists them."
    return Mistake(pattern.line, f"`{pattern.text}` matches no table. {hint}")


def expression_of(text: str) -> str:
    root = text.partition("::")[0]
    parts = re.split(r"(\*\*::|\*\*|\*)", text)
    body = "".join(_WILD.get(part) or re.escape(part) for part in parts)
    if root in ("std", "core", "alloc"):
        body = "(?:std|core|alloc)" + body.removeprefix(root)
    return f"^{body}(?:::|$)"
