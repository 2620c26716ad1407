"""Choosing among items that MIR prints alike, by what the source says at the site.

Those are items of one name in different blocks of a body, in the unnamed consts of a module, in two versions of a
crate, or in a crate and a module that share a name.
"""

from collections.abc import Callable, Iterator

from mimir_wrapper.compiler.mir import Span
from mimir_wrapper.compiler.tokens import is_identifier, plain
from mimir_wrapper.extract.resolve.names import Names
from mimir_wrapper.extract.source_map.anchors import Anchor
from mimir_wrapper.extract.source_map.spans import Placer
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import TYPES, VALUES, Alias, Function, Impl, Scope
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits.catalog import Catalog

_EITHER = frozenset({t.EITHER})


def choose(
    names: Names,
    function: str,
    placer: Placer,
    anchor_of: Callable[[str], Anchor | None],
    nameable_in: Callable[[str | None], frozenset[str]],
    used: set[str],
    span: Span | None,
    options: list[Ty],
) -> list[Ty]:
    """For a site in the body of `function`, which has `used` these declarations up to there."""
    catalog, own = names.catalog, placer.tokens(span)
    if own is None:  # a macro wrote it
        meant = list(_declared_around(names, function))
    else:
        meant = _written(names, function, placer.file.words[own[0] : own[1] + 1])

    def fit(option: Ty) -> tuple[int, bool, bool]:
        key = _key(option)
        is_meant = key in meant or _self_type(catalog, key) in meant
        if own is None:
            return 0, is_meant, False
        return (
            _block_around(placer, anchor_of(key), own[0]),
            is_meant,
            moniker.prefix(key) in map(moniker.prefix, meant),
        )

    def best(candidates: list[Ty]) -> list[Ty]:
        top = max(map(fit, candidates))
        return [candidate for candidate in candidates if fit(candidate) == top]

    options = best(options)
    # Of two versions of a crate, a path means the one that its author depends on. A method needs no path.
    if len({moniker.prefix(_key(option)) for option in options}) > 1:
        if any(_takes_own_type(catalog, option) for option in options):
            crates = nameable_in(None) | _handed_out(catalog, used, function)
        else:
            crates = _nameable(placer, nameable_in, span)
        options = [option for option in options if moniker.prefix(_key(option)) in crates] or options
    return [t.rewrite(option, _EITHER, lambda either: t.either(best(list(either.args)))) for option in options]


def _nameable(placer: Placer, nameable_in: Callable[[str | None], frozenset[str]], span: Span | None) -> frozenset[str]:
    """In another crate's macro, `$crate` is that crate, and any other path means what it does here."""
    file = placer.sources.named_by(span) if span else None
    if span is None or file is None or nameable_in(span.file) == nameable_in(None):
        return nameable_in(None)
    first, second = file.words[(at := file.token_at(span.line, span.column)) : at + 2]
    if (first, second) == ("$", "crate"):
        return nameable_in(span.file)
    return nameable_in(None) if "::" in (first, second) else frozenset()


def _handed_out(catalog: Catalog, used: set[str], function: str) -> set[str]:
    """The crates whose values can come to a function: those in these signatures, and those that their crates link."""
    found = set()
    for key in (*used, function):
        record, crate = catalog.record(key), catalog.crate(key)
        if isinstance(record, Function):
            terms = (*record.inputs, record.output, record.awaited or record.output, *record.bounds)
            found |= {moniker.prefix(key), *(moniker.prefix(each) for term in terms for each in t.monikers(term))}
        if crate and crate.prefix != moniker.prefix(function):
            found.update(crate.externs.values())
    return found


def _key(option: Ty) -> str:
    return option.name if moniker.prefix(option.name) else next(iter(t.monikers(option)), "")


def _takes_own_type(catalog: Catalog, option: Ty) -> bool:
    record = catalog.get(option.name, Function)
    return any(_self_type(catalog, option.name) in t.monikers(first) for first in (record.inputs[:1] if record else ()))


def _written(names: Names, function: str, words: list[str]) -> list[str]:
    """What each path in these tokens leads to, as far as it leads through modules and aliases."""
    catalog, path = names.catalog, list[str]()
    scope = (catalog.get(function, Function) or Function()).scope
    found = [_self_type(catalog, function)] if "Self" in words else []
    for before, word in zip(["", *words], words, strict=False):
        if is_identifier(word) and word != "as":
            path = [*(path or [""]), plain(word)] if before == "::" else [plain(word)]
            for key in filter(None, (names.resolve(scope, path, TYPES), names.resolve(scope, path, VALUES))):
                alias = catalog.get(key, Alias)
                found += [key, alias.target.name] if alias else [key]
    return [key for key in found if moniker.prefix(key) and not key.endswith("/")]


def _declared_around(names: Names, function: str) -> Iterator[str]:
    """The items that the blocks around a function declare, unless one further in hides them."""
    start = key = (names.catalog.get(function, Function) or Function()).scope
    while (scope := names.catalog.get(key, Scope)) and scope.module != key:
        if not key.startswith(function):  # of its own blocks, we cannot tell which the site is in
            for name, meanings in scope.names.items():
                items = (meaning for meaning in meanings if meaning.item)
                yield from (each.item for each in items if names.resolve(start, [name], each.namespace) == each.item)
        key = scope.outer


def _self_type(catalog: Catalog, function: str) -> str:
    record = catalog.get(function, Function)
    impl = catalog.get(record.owner, Impl) if record else None
    return impl.self_ty.name if impl else ""


def _block_around(placer: Placer, anchor: Anchor | None, token: int) -> int:
    """How deep the block is that declares the item, if the token lies in that block."""
    if anchor is None or anchor.file is not placer.file:
        return 0
    tokens = placer.file.tokens
    declaring = [item for item in placer.file.items_at(anchor.first) if not item.start <= token <= item.end]
    around = tokens.around.get(declaring[0].keyword, ()) if declaring else ()
    is_in_body = bool(around) and around[-1] > placer.anchor.first
    return len(around) if is_in_body and around[-1] < token < tokens.partner[around[-1]] else -is_in_body
