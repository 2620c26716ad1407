"""What a worker can do for a unit while rustc still compiles it. It only fills the caches of this process."""

from mimir_wrapper.extract.cfg.module_tree import ModuleTree
from mimir_wrapper.extract.collect.body_owners import Owners
from mimir_wrapper.extract.collect.crate_graph import CrateGraph, stored_symbols
from mimir_wrapper.extract.collect.definitions import Def
from mimir_wrapper.extract.incremental import cache, declarations_pass
from mimir_wrapper.extract.incremental.cache import State
from mimir_wrapper.extract.incremental.consulted import Consulted
from mimir_wrapper.extract.source_map import anchors
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.extract.source_map.sources import Sources
from mimir_wrapper.spool import Job


def prepare(job: Job) -> None:
    crates = CrateGraph(job, job.unit, job.kind)
    sources = Sources.of(crates)
    declarations_pass.own_inputs(crates, sources)
    for file in sources.files.values():
        anchors.prepare(file)
    options = crates.compile.cfg()
    crates.compile.version()
    crates.compile.std_source()
    with cache.reading(crates.spool / job.unit) as store:
        if store is None:
            return
        state = store.need("state", State)
        defs = store.need(state.defs, list[Def])
    Owners(defs, state.committed)
    locator = Locator(defs, sources, sources.files[sources.name_of(crates.compile.root_file)], options)
    ModuleTree(crates, locator)
    for file in sources.files.values():
        locator.cfg_map(file)
    crates.restore_libraries(state.libraries)
    Consulted(crates, stored_symbols(crates.out, crates.member.stem)).prepare()
