"""SCIP-style ids: `rust-analyzer cargo <package> <version> <descriptors>`."""

import re
from functools import lru_cache

SCHEME = "rust-analyzer cargo "
LANG_VERSION = "lang"  # the version of std, core and alloc
UNRESOLVED = f"{SCHEME}@unresolved . "  # the root of callees that could not be resolved
_PREFIX = re.compile(rf"{SCHEME}\S+ \S+ (?:`(?:bin|test|example|bench|build-script)=[^`]*`:)?")
_LAST_NAME = re.compile(r"([^ /#.:\]`$()]+)(?:\$\d+)?`?(?:\(\))?\.$")
_SIMPLE = re.compile(r"[A-Za-z0-9_+$-]+")


@lru_cache(maxsize=1 << 12)
def escape(name: str) -> str:
    return name if _SIMPLE.fullmatch(name) else f"`{name.replace('`', '``')}`"


def root(package: str, version: str, kind: str, crate: str) -> str:
    """What every moniker of a target starts with. A library and its test harness have no target prefix."""
    prefix = "" if kind in ("lib", "proc-macro") else f"`{kind}={crate}`:"
    return f"{SCHEME}{package} {version} {prefix}"


def split(moniker: str) -> tuple[str, str, str]:
    """Package, version and descriptors."""
    package, version, descriptors = moniker[len(SCHEME) :].split(" ", 2)
    return package, version, descriptors


@lru_cache(maxsize=1 << 12)
def stable(moniker: str) -> str:
    package, _, descriptors = split(moniker)
    return f"{SCHEME}{package} * {descriptors}"


def mir_body(function: str) -> str:
    return f"{function}mir:"


def mir_block(function: str, block: str) -> str:
    return f"{function}{escape('bb' + block)}:"


def closure(parent: str, number: str) -> str:
    return f"{parent}`${number}`:"


def table(name: str) -> str:
    """A table belongs to no package."""
    return f"{SCHEME}@warehouse . {escape(f'table={name}')}:"


def variant(adt: str, name: str) -> str:
    """A struct or union is its own one variant, with no name."""
    return f"{adt}{escape(name)}#" if name else adt


def field(adt: str, variant_name: str, name: str) -> str:
    return f"{variant(adt, variant_name)}{escape(name)}."


def last_name(moniker: str) -> str:
    """The name of a function, const or static."""
    found = _LAST_NAME.search(moniker)
    return found[1] if found else ""


@lru_cache(maxsize=1 << 14)
def prefix(moniker: str) -> str:
    """The `root` that this moniker starts with."""
    found = _PREFIX.match(moniker)
    return found[0] if found else ""
