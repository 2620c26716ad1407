"""What one source file declares under `cfg`, and which other files it brings in. No option is evaluated here."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from mimir_wrapper.compiler import cfg
from mimir_wrapper.compiler.attributes import metas, string
from mimir_wrapper.compiler.items import Item
from mimir_wrapper.compiler.signatures import parse_signature
from mimir_wrapper.compiler.source import Range, SourceFile
from mimir_wrapper.compiler.tokens import Unparsable
from mimir_wrapper.extract.collect.definitions import BODY_KEYWORDS, KINDS
from mimir_wrapper.extract.resolve.pretty import brief, last_name
from mimir_wrapper.facts import cfg_predicate, moniker
from mimir_wrapper.facts.cfg_predicate import ALWAYS, Predicate
from mimir_wrapper.facts.kinds import NodeKind

_METHODS = {"impl": NodeKind.METHOD, "trait": NodeKind.TRAIT_METHOD}
_WITH_MEMBERS = ("impl", "trait", "struct", "enum", "union", "variant")


class Written(NamedTuple):
    """An item. Its path and descriptors go on from those of the file's module."""

    kind: NodeKind
    name: str
    path: str
    label: str
    descriptors: str
    predicate: Predicate
    extent: Range
    name_range: Range


class Link(NamedTuple):
    """A file that a `mod name;` or an `include!` stands for."""

    names: tuple[str, ...]  # the first that exists is meant
    beside: bool  # they are relative to this file's folder, and not to that of its modules
    owns_folder: bool  # even if it is not a `mod.rs`
    path: str
    descriptors: str
    predicate: Predicate


class _Scope(NamedTuple):
    keyword: str = "mod"
    path: str = ""
    label: str = ""
    descriptors: str = ""
    folder: str = ""
    beside: bool = False
    is_template: bool = False


class Outline:
    """With `whole`, it has every item and name. Otherwise it has those that this file itself puts under a `cfg`."""

    def __init__(self, file: SourceFile, wrappers: cfg.Wrappers, *, whole: bool) -> None:
        self.wrappers = wrappers
        self.items: list[Written] = []
        self.links: list[Link] = []
        cfg_map = cfg.cfg_map(file, wrappers)
        self.names = " ".join(sorted(file.mentions(0, len(file.words)))) if whole else ""
        self.options = {name for stretch in cfg_map.stretches for name, _ in cfg_predicate.options(stretch.predicate)}
        scopes = {}
        for item, outer, scope in _walk(file, file.items, _Scope(), cfg_map, whole or bool(cfg_map.stretches)):
            scopes[item] = scope
            own = cfg_map.at(item.keyword)
            if (whole or own != ALWAYS) and item.name != "_" and not item.name.startswith("$"):
                self.items.append(_written(file, item, outer, scope, own))
            if item.kind == "mod" and item.body is None and not outer.is_template:
                self.links += _links(file, item, outer, scope, own)
        for call in file.macro_calls if "include!" in file.text else ():
            around = file.items_at(call.name_at)
            name = _file_name(file.words[call.name_at + 3]) if call.name == "include" else None
            if name and all(item.kind == "mod" and item in scopes for item in around):
                scope = scopes[around[-1]] if around else _Scope()
                self.links.append(Link((name,), True, True, scope.path, scope.descriptors, cfg_map.at(call.name_at)))


def _walk(
    file: SourceFile, items: list[Item], outer: _Scope, cfg_map: cfg.CfgMap, everywhere: bool
) -> Iterator[tuple[Item, _Scope, _Scope]]:
    """Each item, the scope that it is in, and the one that it makes."""
    for item in items:
        if item.kind in KINDS and (everywhere or item.kind == "mod") and (scope := _scope(file, item, outer)):
            yield item, outer, scope
            yield from _walk(file, _children(file, item, cfg_map), scope, cfg_map, everywhere)


def _children(file: SourceFile, item: Item, cfg_map: cfg.CfgMap) -> list[Item]:
    """Not those that may be another crate's: in an exported macro, or in a body's `quote! { .. }` and the like."""
    if item.kind == "macro" and "macro_export" in file.words[item.start : item.keyword]:
        return []
    if item.kind not in BODY_KEYWORDS or not item.children:
        return item.children
    passing = cfg.SELECTING_MACROS | cfg_map.wrappers.keys()
    calls = [call for call in file.calls_between(item.keyword, item.end) if call.name not in passing]
    return [child for child in item.children if not any(call.name_at < child.keyword < call.end for call in calls)]


def _scope(file: SourceFile, item: Item, outer: _Scope) -> _Scope | None:
    name, label, descriptor = item.name, item.name, moniker.escape(item.name) + KINDS[item.kind][1]
    if item.kind == "impl":
        name, label, descriptor = _impl_names(file, item)
    elif outer.keyword in _WITH_MEMBERS:
        label = f"{outer.label}::{name}"
    bang = "!" if item.kind == "macro" and item.children else ""
    path = outer.path if name == "_" else f"{outer.path}::{name}{bang}"
    folder, beside = outer.folder, outer.beside
    if item.kind == "mod" and item.body:
        given = next((name for name, condition in _paths(file, item) if condition == ALWAYS), None)
        folder, beside = posixpath.join(folder, given or name), beside or (given is not None and not folder)
    is_template = outer.is_template or item.kind == "macro"
    return _Scope(item.kind, path, label, outer.descriptors + descriptor, folder, beside, is_template) if name else None


def _impl_names(file: SourceFile, item: Item) -> tuple[str, str, str]:
    """The name in its members' paths, the start of their labels, and its descriptor."""
    try:
        signature = parse_signature(file.tokens, item)
    except Unparsable:  # it holds a macro's arguments
        return "impl", "impl", "impl#"
    name, parts = last_name(signature.ty), [brief(part) for part in (signature.ty, signature.trait) if part]
    label = f"<{' as '.join(parts)}>" if signature.trait else name
    return name, label, "impl#" + "".join(f"[{moniker.escape(part)}]" for part in parts)


def _written(file: SourceFile, item: Item, outer: _Scope, scope: _Scope, own: Predicate) -> Written:
    kind = _METHODS.get(outer.keyword, NodeKind.FN) if item.kind == "fn" else KINDS[item.kind][0]
    label = f"impl {scope.label}" if item.kind == "impl" else scope.label
    ranges = file.range(item.start, item.end), file.range(item.name_at, item.name_at)
    return Written(kind, item.name or label, scope.path.removesuffix("!"), label, scope.descriptors, own, *ranges)


def _links(file: SourceFile, item: Item, outer: _Scope, scope: _Scope, own: Predicate) -> Iterator[Link]:
    rest = own  # under which no `path` so far applies
    for name, condition in _paths(file, item):
        chosen = rest if condition == ALWAYS else cfg_predicate.all_of(own, condition)
        names = (posixpath.join(outer.folder, name.replace("\\", "/")),)
        yield Link(names, outer.beside or not outer.folder, True, scope.path, scope.descriptors, chosen)
        if condition == ALWAYS:
            return
        rest = cfg_predicate.all_of(rest, cfg_predicate.negation(condition))
    stem = posixpath.join(outer.folder, item.name)
    yield Link((f"{stem}.rs", f"{stem}/mod.rs"), outer.beside, False, scope.path, scope.descriptors, rest)


def _file_name(literal: str) -> str | None:
    name = string(literal)
    return name if name and "\0" not in name else None


def _paths(file: SourceFile, item: Item) -> Iterator[tuple[str, Predicate]]:
    for opener in item.attributes:
        for condition, start, _ in metas(file.tokens, opener):
            if file.words[start : start + 2] == ["path", "="] and (name := _file_name(file.words[start + 2])):
                yield name, condition
