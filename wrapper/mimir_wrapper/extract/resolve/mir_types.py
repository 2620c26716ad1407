"""The types and paths that MIR prints, resolved to declarations.

rustc prints a local item by where it is defined and another crate's by some public path, with no sign of which is
which. Where one text has several meanings, all are returned, and the body's other types decide among them.
"""

from collections.abc import Sequence

from mimir_wrapper.compiler import type_syntax as syntax
from mimir_wrapper.extract.resolve.lowering import PRIMITIVES, Lowering
from mimir_wrapper.extract.resolve.names import Names
from mimir_wrapper.extract.resolve.pretty import last_name
from mimir_wrapper.facts import decls, moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import TYPES, VALUES, Adt, Alias, Crate, Function, Impl, Scope, Trait
from mimir_wrapper.facts.types import ANY_TY, Ty, substitute, ty
from mimir_wrapper.traits.catalog import LANG_PREFIXES
from mimir_wrapper.traits.matching import Match, compatible
from mimir_wrapper.traits.solver import Solver

CONSTRUCTOR = "constructor"  # [variant; ADT]
UNRESOLVED = "unresolved"  # [the path's names]: stands in a type until it has been counted
_MODULE, _TRAIT = "module", "trait"  # stops on the way along a path


class Printed(Lowering):
    """For bodies with these generic parameters, which stay PARAMs. Closures and `impl Trait` stay as printed."""

    def __init__(self, names: Names, solver: Solver, crate: Crate, params: Sequence[str] = ()) -> None:
        super().__init__(names.catalog)
        self.names, self.crate, self.params = names, crate, frozenset(params)
        self.solver = solver
        self._types: dict[Ty, Ty] = {}
        self._paths: dict[tuple[Ty, str], list[Ty]] = {}
        self._in_modules: dict[tuple[str, str, tuple[str, ...], bool], list[str]] = {}

    def with_params(self, params: Sequence[str]) -> "Printed":
        """It shares all that no parameter can change."""
        other = Printed(self.names, self.solver, self.crate, params)
        other._in_modules = self._in_modules
        return other

    def type(self, term: Ty) -> Ty:
        known = self._types.get(term)
        if known is None:
            known = self._types[term] = super().type(term)
        return known

    def values(self, path: Ty) -> list[Ty]:
        """FN terms for functions, consts and statics, with all their generic arguments; and CONSTRUCTOR terms."""
        return self._meanings(path, VALUES)

    def aggregates(self, path: Ty) -> list[Ty]:
        """The CONSTRUCTOR terms that a literal can mean. A braced struct is no value: a `fn` can have its name."""
        if (path, CONSTRUCTOR) not in self._paths:
            types = [term for term in self._meanings(path, TYPES) if term.kind == t.ADT and self._is_struct(term.name)]
            found = [*self.values(path), *(ty(CONSTRUCTOR, "", (adt,)) for adt in types)]
            self._paths[path, CONSTRUCTOR] = [term for term in dict.fromkeys(found) if term.kind == CONSTRUCTOR]
        return self._paths[path, CONSTRUCTOR]

    def trait_named(self, path: Ty) -> list[str]:
        return (
            [term.name for term in self._meanings(path, TYPES) if term.kind == _TRAIT]
            if path.kind == syntax.PATH
            else []
        )

    def named_type(self, term: Ty) -> Ty:
        if term.kind == syntax.BODY:
            return term
        if term.kind == syntax.IMPL_TRAIT:
            return term.with_args(tuple(ty(t.PRIM, last_name(path)) for path in term.args))
        if term.kind == syntax.FN_ITEM:
            found = self.values(term.args[0])
            return t.either([ty(t.FN, v.args[0].name, v.args[0].args) if v.kind == CONSTRUCTOR else v for v in found])
        first = term.args[0]
        is_bare = len(term.args) == 1 and not first.args
        found = [meaning for meaning in self._meanings(term, TYPES) if meaning.kind not in (_MODULE, _TRAIT)]
        if is_bare and first.name in self.params:  # or a type of that name at the crate's root
            return t.either([ty(t.PARAM, first.name), *(meaning for meaning in found if meaning.kind == t.ADT)])
        if is_bare and first.name in PRIMITIVES:
            return t.either([ty(t.PRIM, first.name), *found])
        if found:
            return t.either(found)
        return ANY_TY if self.values(term) else ty(UNRESOLVED, describe_path(term))

    def _meanings(self, path: Ty, namespace: str) -> list[Ty]:
        known = self._paths.get((path, namespace))
        if known is None:
            known = self._paths[path, namespace] = list(dict.fromkeys(self._walk(path.args, namespace)))
        return known

    def _walk(self, segments: tuple[Ty, ...], namespace: str) -> list[Ty]:
        # What comes before an impl's header only says where that impl is written.
        for index in range(len(segments) - 2, -1, -1):
            if segments[index].args and (found := self._header(segments[index])) is not None:
                return self._follow(found, segments[index + 1 :], namespace)
        local = self._follow([ty(_MODULE, self.crate.root)], segments, namespace, defined_only=True)
        crates = [ty(_MODULE, root) for root in self.names.roots_named(segments[0].name)] if len(segments) > 1 else []
        if len(segments) > 1 and (segments[0].name in PRIMITIVES or segments[0].name in self.params):
            crates.append(self.type(ty(syntax.PATH, "", segments[:1])))
        return local + self._follow(crates, segments[1:], namespace)

    def _header(self, segment: Ty) -> list[Ty] | None:
        if segment.kind == syntax.QUALIFIED:
            subject = self.type(segment.args[0])
            return self.bounds(subject, segment.args[1]) if len(segment.args) > 1 else _options(subject)
        only = segment.args[0] if len(segment.args) == 1 else ANY_TY
        if only.kind == syntax.IMPL_TRAIT and len(only.args) == 1:  # `m::<impl Name>`, unless Name is a trait
            subject = self.type(only.args[0])
            return _options(subject) if subject.kind in (t.ADT, t.PRIM, t.EITHER) else None
        return None

    def _follow(
        self, places: list[Ty], segments: Sequence[Ty], namespace: str, *, defined_only: bool = False
    ) -> list[Ty]:
        for index, segment in enumerate(segments, 1):
            wanted = (namespace,) if index == len(segments) else (TYPES, VALUES)
            if len(places) == 1:
                places = self._step(places[0], segment, wanted, defined_only)
            else:
                places = [after for place in places for after in self._step(place, segment, wanted, defined_only)]
            if not places:
                break
        return places

    def _step(self, place: Ty, segment: Ty, wanted: tuple[str, ...], defined_only: bool) -> list[Ty]:
        name, is_last = segment.name, len(wanted) == 1
        if name.startswith("{"):  # a closure or an unnamed const: its items count as those of the item around it
            return [] if is_last else [place]
        if place.kind == _MODULE:
            asked = place.name, name, wanted, defined_only
            if (keys := self._in_modules.get(asked)) is None:
                is_own = defined_only and self.catalog.crate(place.name) is self.crate
                keys = self._in_modules[asked] = self._members(place.name, name, wanted, is_own)
            return [found for key in keys for found in self._item(key, segment, wanted)]
        if place.kind == t.FN:
            function = self.catalog.get(place.name, Function)
            keys = function.nested.get(name, []) if function else []
            return [found for key in keys for found in self._item(key, segment, wanted)]
        if place.kind in (t.BOUND, _TRAIT):
            return self._trait_item(place, segment, wanted)
        return self.inherent(place, segment) if VALUES in wanted else []

    def _members(self, module: str, name: str, wanted: tuple[str, ...], defined_only: bool) -> list[str]:
        scope = self.catalog.get(module, Scope)
        if scope is None or defined_only or name == "_":
            meanings = scope.names.get(name, []) if scope else []
            return list(dict.fromkeys(meaning.item for meaning in meanings if meaning.namespace in wanted))
        keys = [key for namespace in wanted if (key := self.names.member(module, name, namespace))]
        if not keys and TYPES in wanted:  # `pub extern crate a as b` prints as `a`
            keys = self.names.roots_named(name)
        if wanted == (VALUES,):
            # A function that is re-exported under another name prints in that module, but under its own name.
            aliases = [alias for alias, meanings in scope.names.items() if meanings[0].imported[-1:] == [name]]
            keys = [key for key in keys if _is_named(key, name)] + self._exported_as(module, aliases, name)
            if not keys and not self.names.member(module, name, TYPES):
                keys = self._exported_as(module, self.names.public_names(module, lambda *_: True), name)
        return list(dict.fromkeys(keys))

    def _exported_as(self, module: str, aliases: list[str], name: str) -> list[str]:
        keys = (self.names.member(module, alias, VALUES) for alias in aliases)
        return [key for key in keys if key and not key.endswith("#") and _is_named(key, name)]

    def _item(self, key: str, segment: Ty, wanted: tuple[str, ...]) -> list[Ty]:
        if key.endswith("/"):
            return [ty(_MODULE, key)] if TYPES in wanted else []
        record = self.catalog.record(key)
        if isinstance(record, Function):
            return [ty(t.FN, key, self.arguments(record, segment.args))] if VALUES in wanted else []
        if isinstance(record, Trait):
            return [ty(_TRAIT, key)] if TYPES in wanted else []
        if isinstance(record, Alias) and TYPES in wanted:  # an alias in our table of std, and a type in this release
            values = dict(zip(record.params, self.arguments(record, segment.args), strict=True))
            return self.solver.instantiate([record.target], values) if moniker.prefix(key) in LANG_PREFIXES else []
        if isinstance(record, Adt):
            adt = ty(t.ADT, key, self.arguments(record, segment.args))
            if TYPES in wanted:
                return [adt]
            return [ty(CONSTRUCTOR, "", (adt,))] if self._is_struct(key) else []
        enum, _, variant = key.removesuffix("#").rpartition("#")
        if record is None and (owner := self.catalog.get(f"{enum}#", Adt)):  # a variant that is re-exported
            return [ty(CONSTRUCTOR, variant.strip("`"), (ty(t.ADT, f"{enum}#", self.arguments(owner, segment.args)),))]
        return []

    def _is_struct(self, key: str) -> bool:
        record = self.catalog.get(key, Adt)
        return record is not None and [variant.name for variant in record.variants] == [""]

    def _trait_item(self, place: Ty, segment: Ty, wanted: tuple[str, ...]) -> list[Ty]:
        trait = self.catalog.get(place.name, Trait)
        if trait is None:
            return []
        if wanted == (TYPES,):
            return [ty(t.PROJ, segment.name, (place,))] if segment.name in trait.types else []
        key = trait.items.get(segment.name, "")
        function = self.catalog.get(key, Function)
        if function is None:
            return []
        given = place.plain_args or (ANY_TY,) * len(trait.params)
        found = [ty(t.FN, key, self.arguments(function, segment.args, given))]
        if len(wanted) > 1 and place.kind == t.BOUND:  # on the way to an item inside the body of an impl's method
            header = t.rewrite(place, frozenset({t.PARAM, UNRESOLVED}), lambda _: ANY_TY)
            crates = {self.crate.prefix, *map(moniker.prefix, t.monikers(header))} & self.catalog.local
            for impl in self.catalog.indexed(decls.impls_key(place.name), sorted(crates)).values():
                if impl.trait and segment.name in impl.items and compatible(impl.trait, header):
                    found.append(ty(t.FN, impl.base + impl.items[segment.name]))
        return found

    def inherent(self, subject: Ty, segment: Ty) -> list[Ty]:
        adt = self.catalog.get(subject.name, Adt) if subject.kind == t.ADT else None
        if adt and any(variant.name == segment.name for variant in adt.variants):
            return [ty(CONSTRUCTOR, segment.name, (subject,))]
        home = moniker.prefix(subject.name)
        crates = list(LANG_PREFIXES) if home in LANG_PREFIXES or not home else [home]
        subject = t.rewrite(subject, frozenset({UNRESOLVED}), lambda _: ANY_TY)
        found: list[tuple[bool, Ty]] = []
        for impl in self.catalog.indexed(decls.inherent_key(t.head(subject)), crates, [segment.name]).values():
            match, key = Match(), impl.base + impl.items[segment.name]
            function = self.catalog.get(key, Function)
            if function and match.unify(impl.self_ty, subject):
                found.append((match.exact, ty(t.FN, key, self.arguments(function, segment.args, _given(impl, match)))))
        return [term for exact, term in found if exact] or [term for _, term in found]


def describe_path(path: Ty) -> str:
    def name(segment: Ty) -> str:
        return f"<{' as '.join(map(last_name, segment.args))}>" if segment.kind == syntax.QUALIFIED else segment.name

    return "::".join(map(name, path.args))


def _is_named(key: str, name: str) -> bool:
    """Types do print under the name that they are re-exported by."""
    return key.endswith("#") or moniker.last_name(key) == name


def _given(impl: Impl, match: Match) -> list[Ty]:
    return [substitute(ty(t.PARAM, name), match.values) for name in impl.params]


def _options(term: Ty) -> list[Ty]:
    return list(term.args) if term.kind == t.EITHER else [term]
