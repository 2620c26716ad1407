"""Types as text: briefly as they are written, for monikers and labels, and in full, for MIR payloads."""

from collections.abc import Callable

from mimir_wrapper.compiler import type_syntax as syntax
from mimir_wrapper.compiler.signatures import Signature
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import UNIT, Ty
from mimir_wrapper.traits.catalog import Catalog


def brief(term: Ty) -> str:
    """A written type with only the last segment of each path."""
    if term.kind == syntax.PATH:
        return _applied(term.args[-1].name, term.args[-1].args, brief)
    if term.kind in (syntax.DYN_TRAIT, syntax.IMPL_TRAIT):
        return f"{term.kind.removesuffix('_trait')} {' + '.join(map(brief, term.args))}"
    return _structural(term, brief)


def last_name(term: Ty) -> str:
    """`Vec` for `&std::vec::Vec<u8>`."""
    while term.kind in (t.REF, t.PTR, syntax.DYN_TRAIT) and term.args:
        term = term.args[0]
    return term.args[-1].name if term.kind == syntax.PATH else brief(term)


def header_of(impl: Signature) -> list[str]:
    """The last names of its self type and its trait."""
    return [last_name(part) for part in (impl.ty, impl.trait) if part]


class Speller:
    """Resolved types with full paths. No text holds a version, a position or the name of the function around."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._texts: dict[Ty, str] = {}

    def __call__(self, term: Ty) -> str:
        text = self._texts.get(term)
        if text is None:
            text = self._texts[term] = self._spell(term)
        return text

    def path(self, key: str) -> str:
        record = self._catalog.record(key)
        return record.path if record else key.rpartition(" ")[2]

    def _spell(self, term: Ty) -> str:
        if term.kind in (t.ADT, t.FN):
            return _applied(self.path(term.name), term.args, self)
        if term.kind == t.DYN:
            markers = [self.path(arg.name) for arg in term.args if arg.kind == t.MARKER]
            args = tuple(arg for arg in term.args if arg.kind != t.MARKER)
            return "dyn " + " + ".join(([_applied(self.path(term.name), args, self)] if term.name else []) + markers)
        if term.kind == t.PROJ and term.args:
            return f"<{self(term.args[0].args[0])} as {self.path(term.args[0].name)}>::{term.name}"
        if term.kind == t.EITHER:
            return self(term.args[0])
        return "{closure}" if term.kind in (syntax.BODY, t.CLOSURE) else _structural(term, self)


def _applied(name: str, args: tuple[Ty, ...], spell: Callable[[Ty], str]) -> str:
    return f"{name}<{', '.join(map(spell, args))}>" if args else name


def _structural(term: Ty, spell: Callable[[Ty], str]) -> str:
    parts = [spell(arg) for arg in term.args]
    if term.kind in (t.REF, t.PTR):
        return f"{'&' if term.kind == t.REF else '*'}{term.name}{' ' if term.name else ''}{parts[0]}"
    if term.kind in (t.SLICE, t.ARRAY):
        return f"[{'; '.join(parts)}]"
    if term.kind == t.TUPLE:
        return f"({', '.join(parts)}{',' if len(parts) == 1 else ''})"
    if term.kind == t.FN_PTR:
        output = "" if term.args[-1] is UNIT else f" -> {parts[-1]}"
        return f"{term.name} fn({', '.join(parts[:-1])}){output}".lstrip()
    if term.kind == t.BINDING:
        return f"{term.name} = {parts[0]}"
    return term.name or "_"
