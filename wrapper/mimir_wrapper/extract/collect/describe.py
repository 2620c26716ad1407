"""What can be said of a definition only once names are resolved: its path, its label, and who can name it."""

from collections.abc import Callable

from mimir_wrapper.extract.collect.declarations import Declarations
from mimir_wrapper.extract.collect.definitions import Def, Entry
from mimir_wrapper.extract.resolve.names import Names
from mimir_wrapper.extract.resolve.pretty import brief, header_of
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import TYPES, VALUES, Crate, Function, Impl, Name, Trait
from mimir_wrapper.facts.kinds import NodeKind

_ALLOCATOR = "__rust_"


def public_paths(names: Names, crate: Crate, follow: Callable[[str, Name], bool]) -> dict[str, str]:
    """The shortest path by which other crates can name each item."""
    paths, modules = {crate.root: crate.name}, [crate.root]
    for module in modules:
        for name in names.public_names(module, follow):
            for namespace in (TYPES, VALUES):
                key = names.member(module, name, namespace, "")
                if key and key not in paths:
                    paths[key] = f"{paths[module]}::{name}"
                    if key.endswith("/") and not key.endswith(" crate/") and name != "prelude":
                        modules.append(key)
    return paths


def own_public_paths(declared: Declarations) -> dict[str, str]:
    """Without following re-exports of other crates, which would have each of those expanded."""
    names, crate = declared.names, declared.crate

    def is_own(scope: str, meaning: Name) -> bool:
        start = meaning.imported[: 1 + (meaning.imported[:1] == [""])]
        first = meaning.item or names.resolve(scope, start, TYPES, imported=True)
        return first is None or moniker.prefix(first) == crate.prefix

    paths = public_paths(names, crate, is_own)
    preludes = [key for key, path in paths.items() if path.endswith("::prelude")]
    for module in preludes:
        for name in names.public_names(module, is_own):
            for namespace in (TYPES, VALUES):
                paths.setdefault(names.member(module, name, namespace, "") or module, f"{paths[module]}::{name}")
    return paths


def name_all(declared: Declarations, shown: dict[str, str]) -> None:
    """Give each definition and record its path and label. Those in `shown` go by the path given there."""
    entries = declared.entries
    for key, path in shown.items():
        if record := declared.records.get(key):
            record.path = path
    static = entries[0].definition  # the last one; `#[global_allocator]` puts its functions after it
    for entry in entries[1:]:
        definition, owner = entry.definition, entries[entry.definition.parent]
        record = declared.records.get(definition.moniker)
        definition.path = shown.get(definition.moniker) or f"{owner.definition.path}::{definition.name}"
        if definition.kind == NodeKind.IMPL:
            _name_impl(declared, entry, owner.definition)
        elif definition.kind == NodeKind.CLOSURE:
            definition.path, definition.label = owner.definition.path, owner.definition.label
        elif definition.entry and owner.item.name == "_" and definition.name.startswith(_ALLOCATOR):
            name = definition.name.removeprefix(_ALLOCATOR)
            definition.path, definition.label = f"{static.path}::{name}", f"{static.label}::{name}"
        elif owner.definition.kind == NodeKind.IMPL:
            definition.label = f"{owner.definition.label.removeprefix('impl ')}::{definition.name}"
        elif owner.item.kind in ("trait", "struct", "enum", "union", "variant"):
            definition.label = f"{owner.definition.label}::{definition.name}"
        if record:
            record.path = definition.path
        if definition.kind == NodeKind.STATIC and owner.item.kind != "static":
            static = definition


def describe(declared: Declarations, *, has_main: bool) -> list[Def]:
    """The definitions of a dumped crate, complete. A dependency's go by the names that its users know."""
    catalog, entries = declared.names.catalog, declared.entries
    is_own = catalog.is_own(declared.crate.root)
    name_all(declared, {} if is_own else own_public_paths(declared))
    for entry in entries:
        definition, owner = entry.definition, entries[entry.definition.parent].definition
        if not is_own and definition.kind == NodeKind.FN:
            definition.label = "::".join(definition.path.split("::")[-2:])
        mentioned = [key for term in declared.mentions.get(definition.moniker, ()) for key in t.monikers(term)]
        definition.uses = [key for key in dict.fromkeys(mentioned) if key != definition.moniker]
        definition.inputs = [(parameter.name, parameter.text) for parameter in entry.signature.inputs]
        definition.ty = entry.signature.text or None if definition.kind != NodeKind.IMPL else None
        trait = catalog.get(owner.implements, Trait) if owner.kind == NodeKind.IMPL and owner.implements else None
        if trait:
            definition.implements = trait.items.get(definition.name)
            original = catalog.get(definition.implements or "", Function)
            definition.required = not (original and original.has_body)
    main = declared.names.member(declared.crate.root, "main", VALUES) if has_main else None
    for entry in entries:
        entry.definition.entry |= entry.definition.moniker == main
    _export(declared)
    entries[0].definition.uses = [main] if main else []  # an import can give any function that name
    return [entry.definition for entry in entries]


def _name_impl(declared: Declarations, entry: Entry, owner: Def) -> None:
    definition, signature = entry.definition, entry.signature
    record = declared.records.get(definition.moniker)
    subject = brief(signature.ty)
    definition.header = header_of(signature)
    definition.name = f"impl {brief(signature.trait)} for {subject}" if signature.trait else f"impl {subject}"
    definition.label = (
        f"impl <{subject} as {brief(signature.trait)}>" if signature.trait else f"impl {definition.header[0]}"
    )
    definition.path = f"{owner.path}::{definition.header[0]}"
    if isinstance(record, Impl):
        definition.implements = record.trait.name if record.trait else None
        target = record.self_ty
        while target.kind == t.REF:
            target = target.args[0]
        if target.kind == t.ADT:
            definition.for_type = target.name
            adt = declared.names.catalog.record(target.name)
            if adt and (not declared.crate.local or declared.names.catalog.is_local(target.name)):
                definition.path = adt.path
        elif not declared.crate.local and moniker.split(definition.moniker)[1] == moniker.LANG_VERSION:
            definition.path = (
                f"std::{target.kind if target.kind in (t.SLICE, t.ARRAY, t.PTR) else definition.header[0]}"
            )


def _export(declared: Declarations) -> None:
    """What has a public path is exported, and so is what an exported signature hands out."""
    entries, own = declared.entries, declared.crate.prefix
    exported = set(own_public_paths(declared))
    impls = {
        number: [key for key in t.monikers(record.trait or record.self_ty) if moniker.prefix(key) == own]
        for number, entry in enumerate(entries)
        if isinstance(record := declared.records.get(entry.definition.moniker), Impl)
    }
    changed = True
    while changed:
        changed = False
        for number, entry in enumerate(entries):
            definition, owner = entry.definition, entries[entry.definition.parent]
            if definition.exported:
                continue
            is_member = owner.item.kind in ("impl", "trait", "struct", "union", "enum", "variant")
            inherits = owner.item.kind in ("trait", "enum", "variant") or owner.signature.trait is not None
            if (
                definition.moniker in exported
                or (number in impls and exported.issuperset(impls[number]))
                or (is_member and owner.definition.exported and (inherits or definition.public))
            ):
                definition.exported = changed = True
                exported.update(definition.uses)
