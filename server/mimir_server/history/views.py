"""Views of stored facts. Their positions are in the text that was compiled, whatever the files hold today."""

from pathlib import Path

import msgspec

from mimir_graph.config import CONFIG_FILE
from mimir_graph.history.lake import Lake, Record
from mimir_graph.history.package import read_package
from mimir_graph.history.portable import BODIES, Portable
from mimir_graph.history.stored import Provenance, restore
from mimir_graph.history.texts import texts_of
from mimir_graph.load.loader import Loader
from mimir_graph.queries.support.rules import needs_blocks
from mimir_server.history.recording import LOCK_FILE
from mimir_server.indexing.health import health_of, is_partial
from mimir_server.indexing.published import Published
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Documents, Layout, read_text
from mimir_server.text.drift import Drift
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.indexer import Failure, Options, Report


class AsCompiled(Documents):
    def layout(self, root: Path, file: str, sources: Path, revision: str) -> Layout:
        text = read_text(sources / revision)
        return Layout(
            self.uri(root, file), None if all(map(str.isascii, text.lines)) else Drift(text, text), self.encoding
        )


def record_view(lake: Lake, record: Record, root: Path, dump: Path, folders: list[Path], *, bodies: bool) -> View:
    """Folds the lake into the empty folder `dump`, which also gets the commit's rules and lock file."""
    bodies = bodies or needs_blocks(root / CONFIG_FILE)  # without them, a diff could not tell that a guard was removed
    tables = lake.fold(record, lambda name: bodies or name not in BODIES)
    texts = texts_of(tables)
    units = restore(Portable(tables, record.versions), texts, dump)
    for name in texts.keys() & {CONFIG_FILE, LOCK_FILE}:
        (dump / name).write_bytes(texts[name].encode())
    rules = dump / CONFIG_FILE if CONFIG_FILE in texts else None
    return View(_published(record, units, root, dump), AsCompiled(folders), rules)


def package_view(path: Path, root: Path, dump: Path) -> View:
    manifest, units = read_package(path, dump)
    return View(_published(manifest, units, root, dump), AsCompiled())


def _published(made: Provenance, units: list[Stats], root: Path, dump: Path) -> Published:
    report = Report(tuple(units), tuple(Failure(each.unit, each.reason, each.skipped) for each in made.failures))
    snapshot = Loader().load(dump, report.stems)
    caveat = health_of(report, sorted(snapshot.bad)).caveat
    options = Options(**msgspec.structs.asdict(made.options))
    return Published(snapshot, root, snapshot.generation, caveat, is_partial(report) or bool(snapshot.bad), options)
