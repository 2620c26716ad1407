"""What a unit is, and what was lost on the way to its facts."""

import re

import msgspec

from mimir_wrapper.compiler import mir
from mimir_wrapper.extract.function_facts import Tally
from mimir_wrapper.extract.incremental import declarations_pass
from mimir_wrapper.extract.incremental.cache import State
from mimir_wrapper.extract.incremental.grouping import Grouping
from mimir_wrapper.extract.incremental.reuse import FactsProvider
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.facts.unread import content_of, digest_of


def unit_stats(state: State, grouping: Grouping, provider: FactsProvider, *, declared: bool, seconds: float) -> Stats:
    crates, member, tally = provider.crates, provider.crates.member, Tally()
    for part in (state.losses, *(facts.tally for facts in state.files.values())):
        tally.add(part)
    missing = [grouping.defs[number].path for number in grouping.missing()]
    if not state.failed:
        tally.gaps += [(grouping.defs[number].moniker, grouping.defs[number].path) for number in grouping.missing()]
    tally.unparsed_lines += [f"the item that rustc calls {name.replace('-', '::')}" for name in state.unowned]
    stale = [grouping.defs[number].path for number, placed in grouping.placed.items() if placed.is_stale]
    version = crates.compile.version()
    warnings = [f"the MIR of {name} is larger than {mir.MAX_BODY_BYTES >> 20} MB" for name in grouping.intake.oversized]
    if tuple(map(int, version.split(".")[:2])) > mir.NEWEST_KNOWN and (tally.unparsed_lines or missing):
        warnings.append(
            f"rustc {version} is newer than any that this Mímir knows, so answers are incomplete: update Mímir"
        )
    sources = grouping.sources
    paths = (sources.root / name for name in sorted(sources.modified.keys() - sources.files.keys()))
    included = {sources.folders.without(str(path)).removeprefix("<root>/"): content_of(path) for path in paths}
    markdown = b" ".join(content or b"" for name, content in included.items() if name.endswith(".md"))
    stats = Stats(
        stem=member.stem,
        unit=member.unit,
        crate=member.crate,
        package=member.package,
        version=member.version,
        kind=crates.job.kind,
        target=crates.job.target,
        origin=crates.origin,
        harness=crates.compile.is_harness,
        compiler=version,
        cfg=crates.compile.values("--cfg") + (["test"] if "--test" in crates.compile.invocation.argv else []),
        dependencies=[other.stem for other in crates.upstream if other.unit in member.externs.values()],
        libraries=state.libraries,
        sources=grouping.sources.revisions,
        compiled_ns=state.compiled_ns,
        declarations=state.declarations,
        content=declarations_pass.hashed(
            state.declarations, [facts.key for facts in state.files.values()], crates.errors
        ),
        failed=state.failed,
        missing_bodies=[] if state.failed else missing,
        stale_bodies=stale + (missing if state.failed else []),
        errors=list(dict.fromkeys(crates.errors)),
        warnings=warnings + crates.warnings,
        disabled={name: facts.disabled for name, facts in state.files.items() if facts.disabled},
        unread=grouping.sources.looked_at,
        included={name: digest_of(content) for name, content in included.items()},
        examples=" ".join(sorted(set(re.findall(r"\w+", markdown.decode(errors="replace"))))),
        table_macros=state.table_macros,
        parsed_bodies=provider.parsed,
        declarations_pass=declared,
        seconds=seconds,
    )
    return with_losses(stats, tally)


def with_losses(stats: Stats, tally: Tally) -> Stats:
    """With the counts and the losses of more bodies."""
    gaps = {holder: list(lines) for holder, lines in stats.gaps.items()}
    for holder, line in dict.fromkeys(tally.gaps):
        gaps.setdefault(holder, []).append(line)
    return msgspec.structs.replace(
        stats,
        bodies=stats.bodies + tally.bodies,
        callees=stats.callees + tally.callees,
        workspace_callees=stats.workspace_callees + tally.workspace_callees,
        missing_bodies=tally.missing_bodies + stats.missing_bodies,
        unparsed_lines=stats.unparsed_lines + tally.unparsed_lines,
        unresolved_callees=stats.unresolved_callees + tally.unresolved_callees,
        unresolved_paths=sorted({*stats.unresolved_paths, *tally.unresolved_paths}),
        gaps=gaps,
    )
