"""The bodies of one dependency that have been read so far, by any of the user's workspaces."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import msgspec

from mimir_wrapper.compiler import mir
from mimir_wrapper.extract.body.function import Extractor
from mimir_wrapper.extract.collect import user_cache
from mimir_wrapper.extract.collect.crate_graph import CrateGraph
from mimir_wrapper.extract.collect.definitions import Def
from mimir_wrapper.extract.incremental.declarations_pass import hashed
from mimir_wrapper.extract.on_demand.declared import Declared
from mimir_wrapper.extract.on_demand.reachability import named_by
from mimir_wrapper.extract.source_map import anchors
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.extract.source_map.sources import Sources
from mimir_wrapper.facts import decls
from mimir_wrapper.facts.decls import Impl
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind
from mimir_wrapper.traits.catalog import SymbolTable

LINKING = (EdgeKind.CALLS.value, EdgeKind.REFERS_FN.value)


class Read(msgspec.Struct, array_like=True):
    names: list[str]
    facts: bytes  # a FunctionFacts


class Bodies:
    def __init__(self, crates: CrateGraph, declared: Declared) -> None:
        self.crates, self.declared, self.symbols = crates, declared, SymbolTable.from_bytes(bytes(declared.symbols))
        self.parsed = 0
        stats = declared.stats
        # The time of its compile makes this the name of one `Declared`, and all that is read follows from that.
        self._entry = f"{stats.unit}+bodies-{hashed(stats.compiled_ns, stats.sources, stats.declarations)}"
        known = user_cache.read(self._entry)
        self.read = msgspec.msgpack.decode(known, type=dict[str, Read]) if known else {}

    @cached_property
    def defs(self) -> list[Def]:
        return msgspec.msgpack.decode(self.declared.defs, type=list[Def])

    @cached_property
    def impls(self) -> dict[str, Impl]:
        """Of traits."""
        indexes = filter(None, map(self.symbols.get, self.symbols.impl_indexes()))
        keys = (key for each in indexes if isinstance(each, decls.Index) for k in each.impls.values() for key in k)
        return {key: impl for key in keys if isinstance(impl := self.symbols.get(key), Impl) and impl.trait}

    @cached_property
    def extractor(self) -> Extractor | None:
        """None if the source has been edited since it last compiled."""
        crates, sources = self.crates, Sources.of(self.crates)
        if sources.revisions != self.declared.stats.sources:
            return None
        root = sources.files[sources.name_of(crates.compile.root_file)]
        locator = Locator(self.defs, sources, root, crates.compile.cfg())
        stored = msgspec.msgpack.decode(self.declared.anchors, type=list[anchors.Stored])
        locator.anchors = {
            number: anchors.restored(each, sources.files[each.file]) for number, each in enumerate(stored)
        }
        return Extractor(crates.names(self.symbols), self.symbols.crate, locator, crates.nameable_in)

    def extract(self, key: str) -> Read:
        extractor, body = self.extractor, self.declared.bodies[key]
        assert extractor
        dumped, anchor = body.dumped(), extractor.locator.anchors[body.number]
        parsed = {tail: mir.parse_body(text) for tail, text in dumped.texts.items()}
        shifts = {tail: anchor.file.line(anchor.first) - line for tail, line in dumped.lines.items()}
        facts, _ = extractor.extract(key, anchor, parsed, shifts, is_entry=self.defs[body.number].entry)
        facts.blocks, facts.branches, facts.variables, facts.constants = [], {}, {}, {}  # no block gets a row
        names = named_by(site.obligation for site in facts.sites) | {used for _, used in facts.uses}
        names.update(site.target for site in facts.sites if site.target and site.kind in LINKING)
        names.update(self._closures.get(body.number, ()))
        return Read(sorted(names), msgspec.msgpack.encode(facts))

    def add(self, key: str, read: Read, errors: Iterable[str]) -> None:
        self.read[key] = read
        self.parsed += 1
        self.crates.errors += [error for error in errors if error not in self.crates.errors]

    def keep(self) -> None:
        if self.parsed and not (self.crates.errors or self.crates.libraries):
            user_cache.write(self._entry, msgspec.msgpack.encode(self.read))

    @cached_property
    def _closures(self) -> dict[int, list[str]]:
        """By parent: the items inside a `thread_local!`, which count as its closures and are linked without a site."""
        found = defaultdict(list)
        for definition in (each for each in self.defs if each.kind == NodeKind.CLOSURE):
            found[definition.parent].append(definition.moniker)
        return found
