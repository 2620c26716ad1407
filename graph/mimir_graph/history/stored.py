"""What a lake's record and a graph package have in common: where their facts came from, and why one may not open."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from mimir_graph.history.portable import Portable, file_name, unpack
from mimir_wrapper.facts.stats import FORMAT_VERSION, SOURCES_DIR, Stats


class Unusable(Exception):
    """The text is a sentence for the user."""


class Damaged(Exception):
    """The text names a file, and what is wrong with it."""


class Choices(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The options that change facts."""

    features: tuple[str, ...] = ()
    all_features: bool = False
    no_default_features: bool = False
    target: str | None = None
    extra_args: tuple[str, ...] = ()
    deps: bool = False
    all_deps: bool = False


class Failed(msgspec.Struct, frozen=True):
    unit: str
    reason: str
    skipped: bool


class Provenance(msgspec.Struct, frozen=True, kw_only=True):
    facts: int = FORMAT_VERSION  # the fact format that its rows are in
    compiler: str
    flags: str
    extractor: str
    options: Choices
    failures: tuple[Failed, ...] = ()  # the targets whose facts are absent, or in a package, may be stale
    versions: dict[str, str] = {}  # what `*` in a moniker stands for, by package


def check_formats(what: str, *formats: tuple[int, int]) -> None:
    """Each pair is a stored format, and the latest that we know."""
    for stored, known in formats:
        if stored > known:
            raise Unusable(f"{what} has format {stored}, and this Mímir reads up to {known}; update Mímir.")


def restore(portable: Portable, texts: Mapping[str, str], dump: Path) -> list[Stats]:
    """Makes `dump` a dump that the loader reads. `texts` are by revision."""
    try:
        units = unpack(portable, dump)
        (dump / SOURCES_DIR).mkdir()
        for revision in {revision for stats in units for revision in stats.sources.values()}:
            (dump / SOURCES_DIR / file_name(revision)).write_bytes(texts[revision].encode())
    except (ValueError, KeyError) as error:
        raise Damaged(f"its tables do not fit together ({error})") from error
    return units


def source_texts(dump: Path, units: tuple[Stats, ...]) -> dict[str, str]:
    """By revision."""
    revisions = sorted({revision for stats in units for revision in stats.sources.values()})
    return {revision: (dump / SOURCES_DIR / revision).read_bytes().decode() for revision in revisions}
