"""The declarations that a unit's facts rest on, and whether any of them has changed.

A dependent uses few of the declarations of the crate below it. While those stay the same, so do all its facts.
"""

from mimir_wrapper.extract.collect.crate_graph import CrateGraph, stored_symbols
from mimir_wrapper.extract.incremental.cache import State, UnitCache
from mimir_wrapper.extract.incremental.declarations_pass import hashed, library_stamp
from mimir_wrapper.facts import decls, files, moniker
from mimir_wrapper.traits.catalog import SymbolTable

KEY = "consulted"  # in a unit's cache: the digest of each such declaration, as of `State.epoch`


class Consulted:
    """Digests of the declarations of a unit, and of the workspace crates that it depends on."""

    def __init__(self, crates: CrateGraph, own: SymbolTable) -> None:
        self._crates, self._tables = crates, [own]
        for member in crates.upstream:
            try:
                self._tables.append(stored_symbols(crates.out, member.stem))
            except files.BadFactFile:
                crates.errors.append(f"the declarations of {member.package} could not be read")
        self.epoch = hashed(library_stamp(crates), [table.digest for table in self._tables])
        self._digests: dict[str, str] = {}

    def digest(self, keys: list[str]) -> str:
        known = self._digests
        return hashed([known.get(key) or self._digest(key) for key in keys])

    def prepare(self) -> None:
        """Has each table index its keys, as it does when it is first asked for one."""
        self._digest(decls.CRATE_KEY)

    def save(self, state: State, store: UnitCache) -> None:
        """Call it when all facts are up to date."""
        if state.epoch == self.epoch and not self._digests:
            return
        stored = store.get(KEY, dict[str, str]) or {}
        if state.epoch != self.epoch:
            store.put(KEY, {key: self._digests.get(key) or self._digest(key) for key in stored} | self._digests)
        elif not self._digests.keys() <= stored.keys():
            store.put(KEY, stored | self._digests)
        state.epoch = self.epoch

    def are_unchanged(self, state: State, store: UnitCache) -> bool:
        """Whether all facts still hold, though other declarations have changed. Any may resolve what did not."""
        tallies = (facts.tally for facts in state.files.values())
        if any(tally.unresolved_callees or tally.unresolved_paths for tally in tallies):
            return False
        if state.overlay or any(group.epoch != state.epoch for group in state.committed.values()):
            return False
        stored = store.get(KEY, dict[str, str])
        return stored is not None and all(self._digest(key) == digest for key, digest in stored.items())

    def _digest(self, key: str) -> str:
        home, impls = moniker.prefix(key), decls.digest_key(key)
        member = self._crates.linked.get(home)
        if member and not member.in_workspace:
            return self._digests.setdefault(key, str(member.compiled_ns))
        texts = [table.text(key) for table in self._tables if not home or table.crate.prefix == home]
        if key.endswith("#"):  # a type or a trait
            texts += [table.text(impls) for table in self._tables]
        return self._digests.setdefault(key, hashed([*filter(None, texts)]))
