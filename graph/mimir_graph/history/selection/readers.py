"""The code that can see a change by reading files while it runs, and the doctests, which we do not compile."""

import re

import numpy as np

from mimir_graph.facts import Flag
from mimir_graph.queries.dependence.runtime import foreign_calls, launches, sites_of
from mimir_graph.queries.liveness.uncompiled import documentation, example_words
from mimir_graph.queries.support.declared import members_of
from mimir_graph.room.index import Ints, distinct
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.files import read_source
from mimir_wrapper.facts.stats import Stats

_FILES = (
    r"^((std|tokio|async_std)::fs|fs_err|async_fs|walkdir|glob|libc)::"
    r"|^std::path::Path::(exists|try_exists|is_file|is_dir|is_symlink|\w*metadata|read_dir|read_link|canonicalize)$"
)
_COMPILERS = r"^(trybuild|compiletest_rs|ui_test|macrotest|escargot|version_sync|cargo_metadata|rustdoc_json|skeptic)::"
_NAMES_COMPILER = re.compile(r'"(?:cargo|CARGO|rustc|RUSTC|rustdoc)[" ]')
_NAMES_SOURCE = re.compile(r'[".]rs"|["/]src["/]')
_NAMES_PACKAGE = re.compile(r'var(?:_os)?\(\s*"CARGO_PKG_')
_HIDES_EXAMPLES = re.compile(r"\bdoctest\b|\bdoc_comment\b")


def reading_files(snapshot: Snapshot) -> Ints:
    """The bodies that open a file, call foreign code or start a program."""
    starting = np.append(launches(snapshot), sites_of(snapshot, r"^std::process::Command::new$"))  # or in the build
    return _sources(snapshot, _opening(snapshot), foreign_calls(snapshot), starting)


def reading_source(snapshot: Snapshot) -> Ints:
    """Those that run the compiler or read Rust files, as far as the text around them shows."""
    compiling = _in_files_with(snapshot, launches(snapshot), _NAMES_COMPILER)
    sites = np.append(sites_of(snapshot, _COMPILERS), _in_files_with(snapshot, _opening(snapshot), _NAMES_SOURCE))
    return _sources(snapshot, compiling, sites[snapshot.has(Flag.TEST)[snapshot.sites["source"][sites]]])


def reading_manifest(snapshot: Snapshot) -> Ints:
    """Those that ask for the variables that cargo makes of one."""
    return _sources(snapshot, _in_files_with(snapshot, sites_of(snapshot, r"^std::env::var"), _NAMES_PACKAGE))


def with_doctests(snapshot: Snapshot) -> dict[str, Stats]:
    """By package, a unit of each library that may have some. A test harness is built against what they are."""
    wanted = {member.name for member in members_of(snapshot) if member.doctests}
    libraries = [stats for stats in snapshot.members if stats.kind in ("lib", "proc-macro") and stats.package in wanted]
    return {
        stats.package: stats
        for stats in sorted(libraries, key=lambda stats: stats.harness)
        if example_words(snapshot, stats) or any(_HIDES_EXAMPLES.search(text) for text in _texts(snapshot, stats))
    }


def examples_differ(old: Snapshot, new: Snapshot, unit: Stats) -> bool:
    def written(snapshot: Snapshot, stats: Stats) -> set[str]:
        return {text if _HIDES_EXAMPLES.search(text) else documentation(text) for text in _texts(snapshot, stats)}

    earlier = [stats for stats in old.members if (stats.package, stats.kind) == (unit.package, unit.kind)]
    stats = max(earlier, key=lambda stats: stats.harness == unit.harness, default=None)
    return stats is None or stats.included != unit.included or written(old, stats) != written(new, unit)


def _opening(snapshot: Snapshot) -> Ints:
    return sites_of(snapshot, _FILES)


def _sources(snapshot: Snapshot, *sites: Ints) -> Ints:
    return distinct(snapshot.owners[snapshot.sites["source"][np.concatenate(sites)]])


def _in_files_with(snapshot: Snapshot, sites: Ints, pattern: re.Pattern[str]) -> Ints:
    texts = snapshot.nodes["text"][snapshot.sites["source"][sites]]
    matching = numbers = [text for text in distinct(texts).tolist() if text >= 0 and snapshot.facts.texts[text][1]]
    with snapshot.reading():
        matching = [n for n in numbers if pattern.search(read_source(snapshot.dump, snapshot.facts.texts[n][1]))]
    return sites[np.isin(texts, matching)]


def _texts(snapshot: Snapshot, unit: Stats) -> list[str]:
    with snapshot.reading():
        return [read_source(snapshot.dump, revision) for revision in unit.sources.values()]
    return []
