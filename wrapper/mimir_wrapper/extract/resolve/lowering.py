"""From written types to resolved ones: the part that is the same for source and for MIR."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from mimir_wrapper.compiler import type_syntax as syntax
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Generic, Trait
from mimir_wrapper.facts.types import ANY_TY, Ty, substitute, ty
from mimir_wrapper.traits.catalog import Catalog

PRIMITIVES = frozenset(
    {"bool", "char", "str", "isize", "usize", "f16", "f32", "f64", "f128"}
    | {f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64, 128)}
)
_NOT_ARGUMENTS = (t.BINDING, syntax.CONSTRAINT)


class Lowering(ABC):
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    @abstractmethod
    def named_type(self, term: Ty) -> Ty:
        """The type for a PATH, IMPL_TRAIT, FN_ITEM or BODY."""

    @abstractmethod
    def trait_named(self, path: Ty) -> list[str]:
        """The traits that a path can mean."""

    def type(self, term: Ty) -> Ty:
        if term.kind in (syntax.PATH, syntax.IMPL_TRAIT, syntax.FN_ITEM, syntax.BODY):
            return self.named_type(term)
        if term.kind == syntax.TOO_DEEP:
            return ANY_TY
        if term.kind == syntax.DYN_TRAIT:
            return self.trait_object(term.args)
        return term.with_args(tuple([self.type(arg) for arg in term.args]))

    def bounds(self, subject: Ty, path: Ty) -> list[Ty]:
        """The BOUND for each trait that the path can mean."""
        written = path.args[-1].args if path.kind == syntax.PATH else ()
        found = []
        for key in self.trait_named(path):
            if trait := self.catalog.get(key, Trait):
                args = self.arguments(trait, written, (subject,))
                bindings = sorted((arg for arg in written if arg.kind == t.BINDING), key=lambda arg: arg.name)
                found.append(ty(t.BOUND, key, (*args, *map(self.type, bindings))))
        return found

    def arguments(self, record: Generic, written: Sequence[Ty], given: Sequence[Ty] = ()) -> tuple[Ty, ...]:
        """One argument for each parameter: those given, those written, and then the defaults."""
        args = [*given, *(self.type(arg) for arg in written if arg.kind not in _NOT_ARGUMENTS)]
        for name in record.params[len(args) :]:
            args.append(substitute(record.defaults.get(name, ANY_TY), dict(zip(record.params, args, strict=False))))
        return tuple(args[: len(record.params)])

    def trait_object(self, paths: Sequence[Ty]) -> Ty:
        principals, markers = [], []
        for path in paths:
            bounds = self.bounds(ANY_TY, path)
            if not bounds:
                return ANY_TY
            trait = self.catalog.get(bounds[0].name, Trait)
            if trait and trait.auto:
                markers.append(bounds[0].name)
            else:
                principals = bounds
        marked = tuple(ty(t.MARKER, name) for name in sorted(set(markers)))
        objects = [ty(t.DYN, bound.name, bound.args[1:] + marked) for bound in principals]
        return t.either(objects or [ty(t.DYN, "", marked)])
