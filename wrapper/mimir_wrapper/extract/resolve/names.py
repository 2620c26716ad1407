"""Name resolution: what a path means in a scope, through imports, globs, preludes and other crates."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.decls import TYPES, Adt, Crate, Name, Scope
from mimir_wrapper.traits.catalog import Catalog


class Names:
    """`roots_named` gives the root modules of all crates that are linked under a name, the nearest first."""

    def __init__(self, catalog: Catalog, roots_named: Callable[[str], list[str]]) -> None:
        self.catalog, self.roots_named = catalog, roots_named
        self._resolved: dict[tuple[str, tuple[str, ...], str, bool], str | None] = {}
        self._pending: set[tuple[str, tuple[str, ...], str, bool]] = set()
        # What failed for want of a pending import fails until something is found. Modules that glob and import each
        # other would otherwise be tried in every order.
        self._doubted: set[tuple[str, tuple[str, ...], str, bool]] = set()
        self._cycles = 0

    def resolve(self, scope: str, path: Sequence[str], namespace: str, *, imported: bool = False) -> str | None:
        key = (scope, tuple(path), namespace, imported)
        if key in self._resolved:
            return self._resolved[key]
        if key in self._pending or key in self._doubted:  # an import may not rest on itself
            self._cycles += 1
            return None
        self._pending.add(key)
        cycles = self._cycles
        found = self._resolve(scope, path, namespace, imported)
        self._pending.discard(key)
        if found or cycles == self._cycles or not self._pending:
            self._resolved[key] = found
        else:
            self._doubted.add(key)
        if found or not self._pending:
            self._doubted.clear()
        return found

    def member(self, owner: str, name: str, namespace: str, viewer: str | None = None) -> str | None:
        """A name in a module or enum, as seen from the region `viewer`, or from inside."""
        return self._member(owner, name, namespace, viewer, set(), hidden=True)

    def public_names(self, module: str, follow: Callable[[str, Name], bool]) -> list[str]:
        """All that a module exports, with what those of its globs bring that `follow` accepts."""
        names: dict[str, None] = {}
        todo, seen = [module], {module}
        for key in todo:
            scope = self.catalog.get(key, Scope)
            if scope is None:
                continue
            for name, meanings in scope.names.items():
                if any(not meaning.within and follow(key, meaning) for meaning in meanings):
                    names[name] = None
            for glob in scope.globs:
                target = (
                    not glob.within and follow(key, glob) and self.resolve(key, glob.imported, TYPES, imported=True)
                )
                if target and target not in seen:
                    seen.add(target)
                    todo.append(target)
        return list(names)

    def _resolve(self, key: str, path: Sequence[str], namespace: str, imported: bool) -> str | None:
        scope, crate = self.catalog.get(key, Scope), self.catalog.crate(key)
        if scope is None or crate is None:
            return None
        if not path or path == [""]:
            return crate.root
        is_rooted = path[0] == ""
        first, *rest = path[is_rooted:]
        for start in self._starts(key, scope, crate, first, TYPES if rest else namespace, is_rooted, imported):
            found: str | None = start
            for index, name in enumerate(rest, 1):
                if found and name == "super":
                    found = self._parent(found)
                elif found:
                    wanted = namespace if index == len(rest) else TYPES
                    # An import brings a name only in the namespaces where it is visible.
                    found = self._member(found, name, wanted, scope.region, set(), hidden=not imported)
            if found:
                return found
        return None

    def _starts(
        self, key: str, scope: Scope, crate: Crate, name: str, namespace: str, is_rooted: bool, imported: bool
    ) -> list[str]:
        """What a path's first segment can mean. Macros bring paths of other editions and crates."""
        if name in ("crate", "self", "super"):
            found = crate.root if name == "crate" else scope.module if name == "self" else self._parent(scope.module)
            return [found] if found and namespace == TYPES else []
        found = None
        if crate.edition == 2015 and (is_rooted or imported):
            found = self.member(crate.root, name, namespace)
        if not found and not is_rooted:
            found = self._lexical(key, name, namespace)
        if found:
            return [found]
        crates = [f"{crate.externs[name]}crate/"] if name in crate.externs and namespace == TYPES else []
        if is_rooted:
            at_root = self.member(crate.root, name, namespace) if not crates else None
            return crates + (self.roots_named(name) if namespace == TYPES else []) + ([at_root] if at_root else [])
        prelude = None if crates else self.resolve(crate.root, crate.prelude, TYPES, imported=True)
        found = prelude and self.member(prelude, name, namespace, "")
        return crates or ([found] if found else [])

    def _lexical(self, key: str, name: str, namespace: str) -> str | None:
        while scope := self.catalog.get(key, Scope):
            if (found := self.member(key, name, namespace)) or scope.module == key:
                return found
            key = scope.outer
        return None

    def _parent(self, module: str) -> str | None:
        scope = self.catalog.get(module, Scope)
        return scope.outer if scope else None

    def _member(
        self, owner: str, name: str, namespace: str, viewer: str | None, seen: set[str], *, hidden: bool = False
    ) -> str | None:
        """With `hidden`, it also gives a name that the viewer cannot see, as a macro's hygiene can."""
        if owner in seen:
            return None
        seen.add(owner)
        if owner.endswith("#"):
            adt = self.catalog.get(owner, Adt) if namespace != TYPES else None
            return moniker.variant(owner, name) if adt and any(v.name == name for v in adt.variants) else None
        scope = self.catalog.get(owner, Scope)
        if scope is None:
            return None
        viewer = scope.region if viewer is None else viewer
        globs = [glob for glob in scope.globs if viewer.startswith(glob.within)]
        for meaning in scope.names.get(name, ()):
            if not (hidden or globs or viewer.startswith(meaning.within)):
                continue
            if meaning.item:
                found = meaning.item if meaning.namespace == namespace else None
            else:
                found = self.resolve(owner, meaning.imported, namespace, imported=True)
            if found:
                # A name that the viewer cannot see still hides what the globs bring.
                return found if viewer.startswith(meaning.within) or hidden else None
        viewer_and_importer = _around_both(viewer, scope.region)
        for glob in globs:
            source = self.resolve(owner, glob.imported, TYPES, imported=True)
            if source and (found := self._member(source, name, namespace, viewer_and_importer, seen)):
                return found
        return None


@lru_cache(maxsize=1 << 12)
def _around_both(first: str, second: str) -> str:
    """The innermost region that holds two others."""
    while not second.startswith(first):
        first = first[:-1]
    return first
