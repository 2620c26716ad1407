"""Finding a commit's record, and making one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from mimir_graph.config import CONFIG_FILE
from mimir_graph.history.lake import Lake, Record
from mimir_graph.history.portable import moved, pack
from mimir_graph.history.stored import Choices, Damaged, Failed, Unusable, source_texts
from mimir_graph.history.texts import text_tables
from mimir_server.errors import Refusal
from mimir_server.history.checkout import Checkout
from mimir_server.history.git import Repository
from mimir_server.history.location import lake_of
from mimir_server.indexing.health import unit_name
from mimir_server.wording import listed
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.indexer import MIRROR, Configuration, Event, Indexer, Options, Report, SetupError

LOCK_FILE = "Cargo.lock"
_WITHOUT_EFFECT = ("--locked", "--offline", "--frozen")


class History:
    """Of the workspace that `indexer` is for, with its options and its compiler."""

    def __init__(self, indexer: Indexer) -> None:
        self._indexer, self.repository = indexer, Repository(indexer.root)
        self.lake, self.options = Lake(lake_of(self.repository.top)), choices(indexer.options)
        self.damage: Damaged | None = None  # why the last record that was passed over is of no use

    def comparable(self, commit: str) -> Record | None:
        """A record whose MIR can be compared with the working tree's."""
        return self._first_sound([record for record in self._records(commit) if self._is_comparable(record)])

    def readable(self, commit: str) -> Record | None:
        """The latest record, whichever compiler and Mímir made it. This needs no toolchain."""
        return self._first_sound(self._records(commit))

    def record(self, commit: str, show: Callable[[Event], None] | None = None) -> tuple[Record, bool]:
        """The commit's record, and whether it is new. One that lacks a target is tried again."""
        checkout = Checkout(self.repository)
        checkout.lock.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(checkout.lock):
            known = self.comparable(commit)
            if known and not known.failures:
                return known, False
            report, dump = self._index(checkout, commit, show)
            made = provenance(self._indexer, report)
            if known and [each.unit for each in known.failures] == [each.unit for each in made["failures"]]:
                return known, False
            units = compiled(report)
            tables, versions = moved(pack(dump, units), str(checkout.mirror))
            kept = [path for name in (CONFIG_FILE, LOCK_FILE) if (path := checkout.root / name).is_file()]
            texts = source_texts(dump, units) | {path.name: path.read_bytes().decode(errors="replace") for path in kept}
            now = datetime.now(UTC).isoformat(timespec="microseconds")
            record = Record(commit=commit, workspace=self.repository.workspace, recorded=now, versions=versions, **made)
            return self.lake.add(record, tables | text_tables(texts), self._nearest(commit)), True

    def _index(self, checkout: Checkout, commit: str, show: Callable[[Event], None] | None) -> tuple[Report, Path]:
        empty, ours = checkout.switch(commit), self._indexer
        # Today's compiler, whatever the commit pins: the MIR of two compilers cannot be compared.
        sysroot = Path(ours.toolchain().sysroot)
        pinned = {"RUSTUP_TOOLCHAIN": sysroot.name} if sysroot.parent.name == "toolchains" else {}
        env = ours.options.env | pinned | {MIRROR: str(checkout.mirror)}
        options = msgspec.structs.replace(ours.options, target_dir=str(ours.target), env=env)
        hint = f" Its submodule {listed(empty)} is not here; `git submodule update --init` may get it." if empty else ""
        try:
            with Indexer(checkout.root, options) as indexer:
                if (compiler := indexer.configuration().compiler) != self.today.compiler:
                    raise SetupError(f"It picks {compiler}, and the working tree {self.today.compiler}.")
                report = indexer.run(show)
        except SetupError as error:
            reason = str(error).replace(str(checkout.mirror), "")
            raise Refusal(f"Commit {commit[:7]} cannot be recorded. {reason}{hint}") from error
        if not any(stats.kind != "build-script" for stats in compiled(report)):
            cause = "".join(f": {each.unit}: {each.reason.rstrip('.')}" for each in report.failures[:1])
            raise Refusal(f"Commit {commit[:7]} does not compile, so it is not recorded{cause}.{hint}")
        return report, indexer.dump

    def _nearest(self, commit: str) -> Record | None:
        """The record that should differ least: the nearest ancestor's, or else the latest."""
        distance = {each: place for place, each in enumerate(self.repository.ancestors(commit))}

        def remoteness(record: Record) -> tuple[object, ...]:
            return record.options != self.options, bool(record.failures), distance.get(record.commit, len(distance))

        ours = [record for record in self.lake.records() if record.workspace == self.repository.workspace]
        with suppress(Unusable):
            return self._first_sound(sorted(ours, key=remoteness))
        return None

    def _records(self, commit: str) -> list[Record]:
        wanted = self.repository.workspace, self.options
        return [record for record in self.lake.records(commit) if (record.workspace, record.options) == wanted]

    def _first_sound(self, records: list[Record]) -> Record | None:
        for record in records:
            try:
                self.lake.verify(record)
            except Damaged as damage:
                self.damage = damage
            else:
                return record
        return None

    def _is_comparable(self, record: Record) -> bool:
        return (record.compiler, record.flags, record.extractor) == msgspec.structs.astuple(self.today)

    @cached_property
    def today(self) -> Configuration:
        return self._indexer.configuration()


def choices(options: Options) -> Choices:
    same: dict[str, Any] = {name: getattr(options, name) for name in Choices.__struct_fields__}
    arguments = tuple(argument for argument in options.extra_args if argument not in _WITHOUT_EFFECT)
    return msgspec.structs.replace(Choices(**same), features=tuple(sorted(set(options.features))), extra_args=arguments)


def provenance(indexer: Indexer, report: Report) -> dict[str, Any]:
    """The fields of a `Provenance`."""
    failures = tuple(Failed(each.unit, each.reason, each.skipped) for each in report.failures)
    return msgspec.structs.asdict(indexer.configuration()) | {"options": choices(indexer.options), "failures": failures}


def compiled(report: Report) -> tuple[Stats, ...]:
    """Without the units that failed or were skipped, which keep the facts of whatever was indexed before."""
    failed = {failure.unit for failure in report.failures}
    only_tests = {unit_name(stats) for stats in report.units if stats.harness and stats.failed}
    only_tests -= {failure.unit for failure in report.failures if failure.skipped}
    return tuple(
        stats
        for stats in report.units
        if not stats.failed
        and (unit_name(stats) not in failed or (unit_name(stats) in only_tests and not stats.harness))
    )


@contextmanager
def in_our_terms() -> Iterator[None]:
    try:
        yield
    except Unusable as error:
        raise Refusal(str(error)) from error
    except Damaged as error:
        raise Refusal(f"The lake is damaged: {error}. Move that record away, and record its commit again.") from error
    except OSError as error:
        raise Refusal(f"Mímir cannot use {error.filename or 'a file'}: {error.strerror or error}.") from error
