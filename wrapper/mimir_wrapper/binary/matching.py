"""From the definition that a symbol names to a node of the index."""

from collections.abc import Iterable
from typing import NamedTuple

from mimir_wrapper.binary.known import Known
from mimir_wrapper.binary.mangled import CLOSURE, CONSTRUCTOR, IMPL, SHIM, TYPE, VALUE, DefPath, Segment
from mimir_wrapper.extract.collect.body_owners import Owners
from mimir_wrapper.extract.collect.definitions import BODY_KEYWORDS, Def
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.binary import Role
from mimir_wrapper.facts.kinds import NodeKind

_UNNAMED = {IMPL: "impl", CLOSURE: "closure"}
_DROP_GLUE = {("ptr", "drop_in_place"), ("ptr", "drop_glue")}
# The compiler writes these for closures and functions. They stand under the trait's name, with no impl.
_SUPPLIED = {
    ("ops", "function", "Fn", "call"),
    ("ops", "function", "FnMut", "call_mut"),
    ("ops", "function", "FnOnce", "call_once"),
    ("clone", "Clone", "clone"),
    ("future", "future", "Future", "poll"),
}


class Source(NamedTuple):
    """The definition that a symbol's code is owed to."""

    path: DefPath
    role: Role | None = None  # if the symbol is not the definition's own


class Match(NamedTuple):
    target: str
    function: str
    role: Role
    generic: bool


def source_of(path: DefPath) -> Source:
    names = tuple(segment.name for segment in path.segments if segment.namespace != SHIM)
    if path.crate == "core" and path.subject and (names in _DROP_GLUE or names in _SUPPLIED):
        is_type = bool(path.subject.segments) and path.subject.segments[-1].namespace == TYPE
        if not is_type or names in _DROP_GLUE:
            return Source(path.subject, Role.DROP if is_type else Role.PART)
    return Source(path)


class Matcher:
    """For one built unit. `paths` are all that its symbols name: items inside closures are told apart by them."""

    def __init__(self, defs: list[Def], known: Known, paths: Iterable[DefPath]) -> None:
        self._defs, self._known = defs, known
        self._owners = Owners(defs, {_dump_name(_split(path)[0]) for path in paths})

    def match(self, source: Source) -> Match | None:
        named, rest = _split(source.path)
        has_body = bool(named) and named[-1].namespace == VALUE
        self._owners.is_doubtful = False
        number = self._owners.of(_dump_name(named), has_own_body=has_body)
        if not number or self._owners.is_doubtful:
            return None
        definition = self._defs[number]
        if definition.moniker not in self._known or has_body != (definition.keyword in BODY_KEYWORDS):
            return None
        if source.role and not rest and definition.kind == NodeKind.TRAIT_METHOD:
            return None  # a method that is used as a value is named by its trait, whichever impl it comes from
        spaces = {segment.namespace for segment in rest} - {CONSTRUCTOR}
        role = source.role or (Role.PART if SHIM in spaces else Role.CLOSURE if spaces else Role.BODY)
        return self._match(definition.moniker, role)._replace(target=self._closure(definition.moniker, rest))

    def unmangled(self) -> dict[str, Match]:
        """The functions that it defines under a name of their own, by that name."""
        defined = (
            each for each in self._defs if each.keyword == "fn" and each.has_body and each.moniker in self._known
        )
        return {each.symbol: self._match(each.moniker, Role.BODY) for each in defined if each.symbol}

    def imports(self) -> list[tuple[str, str]]:
        """The symbol and the moniker of each function in its `extern` blocks."""
        declared = (
            each for each in self._defs if each.keyword == "fn" and each.foreign and each.moniker in self._known
        )
        return [(each.symbol, each.moniker) for each in declared if each.symbol]

    def _match(self, key: str, role: Role) -> Match:
        return Match(key, key, role, self._known.is_generic(key))

    def _closure(self, key: str, segments: tuple[Segment, ...]) -> str:
        """The innermost that has a node."""
        pending = ""
        for segment in segments:
            if segment.namespace != CLOSURE:
                pending += f"c{segment.number}."
            elif (inner := moniker.closure(key, f"{pending}{segment.number}")) in self._known:
                key, pending = inner, ""
            else:
                break
        return key


def _split(path: DefPath) -> tuple[tuple[Segment, ...], tuple[Segment, ...]]:
    """The steps to the innermost named item, and those after it."""
    named = max((at + 1 for at, segment in enumerate(path.segments) if segment.namespace in (TYPE, VALUE)), default=0)
    return path.segments[:named], path.segments[named:]


def _dump_name(segments: Iterable[Segment]) -> str:
    """As rustc names the file of a MIR dump."""
    return "-".join(
        segment.name + (f"#{segment.number}" if segment.number else "")
        if segment.namespace in (TYPE, VALUE)
        else f"{{{_UNNAMED.get(segment.namespace, 'constant')}#{segment.number}}}"
        for segment in segments
    )
