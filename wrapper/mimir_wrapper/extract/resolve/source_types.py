"""Types and bounds in the header of an item, resolved in its scope."""

from dataclasses import dataclass, field

from mimir_wrapper.compiler import type_syntax as syntax
from mimir_wrapper.compiler.signatures import simple_path
from mimir_wrapper.extract.resolve.lowering import PRIMITIVES, Lowering
from mimir_wrapper.extract.resolve.names import Names
from mimir_wrapper.extract.resolve.pretty import brief, last_name
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import TYPES, VALUES, Adt, Alias, Function, Trait
from mimir_wrapper.facts.types import ANY_TY, OUTSIDE_TY, Ty, substitute, ty


@dataclass
class Context:
    """What is in force in a header besides the names of its scope."""

    params: list[str] = field(default_factory=list)
    clauses: list[tuple[Ty, Ty]] = field(default_factory=list)  # as written
    self_ty: Ty | None = None
    self_bound: Ty | None = None

    @property
    def arguments(self) -> tuple[Ty, ...]:
        return tuple(ty(t.PARAM, name) for name in self.params)


class Written(Lowering):
    def __init__(self, names: Names, scope: str, context: Context, unresolved: list[str]) -> None:
        super().__init__(names.catalog)
        self.names, self.scope, self.context, self.unresolved = names, scope, context, unresolved
        self.implied: list[Ty] = []  # the bounds that `impl Trait` arguments and `Item: Trait` stood for
        self.opaque_owner: str | None = None  # set while an output is lowered
        self.mentioned: list[Ty] = []  # the bounds of `impl Trait` outputs
        self._opaques = 0
        self._projecting: set[str] = set()

    def clauses(self, written: list[tuple[Ty, Ty]]) -> list[Ty]:
        return [bound for subject, path in written for bound in self.bounds(self.type(subject), path)]

    def bounds(self, subject: Ty, path: Ty) -> list[Ty]:
        found = super().bounds(subject, path)
        for constraint in path.args[-1].args if found and not self._projecting else ():
            if constraint.kind == syntax.CONSTRAINT:
                projection = ty(t.PROJ, constraint.name, (found[0].with_args(found[0].plain_args),))
                self.implied += [bound for inner in constraint.args for bound in self.bounds(projection, inner)]
        return found

    def trait_named(self, path: Ty) -> list[str]:
        key = self._resolve(path, TYPES) if path.kind == syntax.PATH else None
        if key is None:
            self.unresolved.append(brief(path))
        return [key] if key else []

    def named_type(self, term: Ty) -> Ty:
        if term.kind == syntax.IMPL_TRAIT:
            return self._impl_trait(term)
        if term.kind != syntax.PATH:
            return ANY_TY
        first, rest = term.args[0], term.args[1:]
        if first.kind == syntax.QUALIFIED:
            if len(first.args) == 1 and first.args[0].kind == syntax.PATH:
                return self.type(first.args[0].with_args(first.args[0].args + rest))
            bounds = self.bounds(self.type(first.args[0]), first.args[-1])
            return ty(t.PROJ, rest[0].name, tuple(bounds)) if bounds and len(rest) == 1 else ANY_TY
        if not term.name and (first.name == "Self" or first.name in self.context.params):
            subject = self.context.self_ty if first.name == "Self" else ty(t.PARAM, first.name)
            return self._associated(subject or ANY_TY, first.name, rest[0].name) if rest else subject or ANY_TY
        return self._item(term)

    def _item(self, path: Ty) -> Ty:
        last = path.args[-1]
        record = self.catalog.record(key := self._resolve(path, TYPES) or "")
        if isinstance(record, Adt):
            return ty(t.ADT, key, self.arguments(record, last.args))
        if isinstance(record, Alias):
            values = dict(zip(record.params, self.arguments(record, last.args), strict=True))
            return _within_limit(substitute(record.target, values), syntax.MAX_NESTING)
        if isinstance(record, Trait):
            return self.trait_object([path])
        if last.name in PRIMITIVES:
            return ty(t.PRIM, last.name)
        constant = self.catalog.get(self._resolve(path, VALUES) or "", Function)
        if constant:
            return ty(t.CONST, constant.literal) if constant.literal else ANY_TY
        if not last.name.isupper():  # an associated constant is not evaluated, and that is no loss
            self.unresolved.append("::".join(segment.name for segment in path.args))
        return ANY_TY

    def _associated(self, subject: Ty, param: str, name: str) -> Ty:
        """`T::Name` does not say which trait declares it, so it gets every bound of T."""
        bounds = [self.context.self_bound] if param == "Self" and self.context.self_bound else []
        paths = [path for written, path in self.context.clauses if written is simple_path(param)]
        is_nested = param in self._projecting  # `T: Add<T::Item>`
        self._projecting.add(param)
        for path in paths:
            last = path.args[-1]
            args = () if is_nested else tuple(arg for arg in last.args if arg.kind != t.BINDING)
            bounds += self.bounds(subject, path.with_args((*path.args[:-1], last.with_args(args))))
        if not is_nested:
            self._projecting.discard(param)
        return ty(t.PROJ, name, tuple(bounds)) if bounds else ANY_TY

    def _impl_trait(self, term: Ty) -> Ty:
        if self.opaque_owner is None:
            param = ty(t.PARAM, f"{term.name}#{self._next_opaque()}")
            self.implied += [bound for path in term.args for bound in self.bounds(param, path)]
            self.context.params.append(param.name)  # after those inside it, as rustc orders them
            return param
        if not self.catalog.is_local(self.opaque_owner):
            return OUTSIDE_TY
        traits = tuple(ty(t.PRIM, last_name(path)) for path in term.args)
        opaque = t.opaque(f"{self.opaque_owner}#{self._next_opaque()}", traits, self.context.arguments)
        self.mentioned += [bound for path in term.args for bound in self.bounds(opaque, path)]
        return opaque

    def _next_opaque(self) -> int:
        self._opaques += 1
        return self._opaques

    def _resolve(self, path: Ty, namespace: str) -> str | None:
        segments = ([""] if path.name else []) + [segment.name for segment in path.args]
        return self.names.resolve(self.scope, segments, namespace)


def _within_limit(term: Ty, depth: int) -> Ty:
    """Aliases can nest a type deeper than any that is written. A body that uses it counts the loss."""
    if term.size <= depth:
        return term
    cut = {arg: _within_limit(arg, depth - 1) for arg in set(term.args)} if depth else None
    return term.with_args(tuple(cut[arg] for arg in term.args)) if cut else ANY_TY
