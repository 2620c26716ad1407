"""Choosing among items that MIR prints alike, by what the source says at the site.

Those are items of one name in different blocks of a body, in two versions of a crate, or in a crate and a module
that share a name.
"""

from collections.abc import Callable

from mimir_wrapper.compiler.mir import Span
from mimir_wrapper.compiler.tokens import is_identifier, plain
from mimir_wrapper.extract.anchors import Anchor
from mimir_wrapper.extract.names import Names
from mimir_wrapper.extract.placing import Placer
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import TYPES, VALUES
from mimir_wrapper.facts.types import Ty

_EITHER = frozenset({t.EITHER})


def choose(
    names: Names,
    scope: str,
    placer: Placer,
    anchor_of: Callable[[str], Anchor | None],
    span: Span | None,
    options: list[Ty],
) -> list[Ty]:
    own = placer.tokens(span)
    if own is None:
        return options
    written = _written(names, scope, placer.file.words[own[0] : own[1] + 1])

    def fit(option: Ty) -> tuple[int, bool, bool]:
        key = option.name if moniker.prefix(option.name) else next(iter(t.monikers(option)), "")
        return (
            _block_around(placer, anchor_of(key), own[0]),
            key in written,
            moniker.prefix(key) in map(moniker.prefix, written),
        )

    def best(candidates: list[Ty]) -> list[Ty]:
        top = max(map(fit, candidates))
        return [candidate for candidate in candidates if fit(candidate) == top]

    return [t.rewrite(option, _EITHER, lambda either: t.either(best(list(either.args)))) for option in best(options)]


def _written(names: Names, scope: str, words: list[str]) -> list[str]:
    """What each path in these tokens leads to, as far as it leads through modules."""
    found: list[str] = []
    path: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        if is_identifier(word) and word != "as":
            path = [*(path or [""]), plain(word)] if before == "::" else [plain(word)]
            key = names.resolve(scope, path, TYPES) or names.resolve(scope, path, VALUES)
            found += [key] if key and not key.endswith("/") else []
    return found


def _block_around(placer: Placer, anchor: Anchor | None, token: int) -> int:
    """How deep the block is that declares the item, if the token lies in that block."""
    if anchor is None or anchor.file is not placer.file:
        return 0
    tokens = placer.file.tokens
    declaring = [item for item in placer.file.items_at(anchor.first) if not item.start <= token <= item.end]
    around = tokens.around.get(declaring[0].keyword, ()) if declaring else ()
    is_in_body = bool(around) and around[-1] > placer.anchor.first
    return len(around) if is_in_body and around[-1] < token < tokens.partner[around[-1]] else -is_in_body
