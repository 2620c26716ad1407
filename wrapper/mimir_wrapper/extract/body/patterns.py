"""The uses in patterns that MIR does not show.

A constant in a pattern is replaced by its value, and a field whose pattern can neither fail nor bind is not touched.
So these are read from the source. A name that means a constant cannot be a binding, so it is a use wherever it stands.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from mimir_wrapper.compiler.mir import Body, Line
from mimir_wrapper.compiler.source import SourceFile
from mimir_wrapper.compiler.tokens import Unparsable, is_identifier, padded, plain
from mimir_wrapper.compiler.type_syntax import QUALIFIED, SEGMENT, Cursor
from mimir_wrapper.extract.body.callees import resolve
from mimir_wrapper.extract.body.recorder import Recorder
from mimir_wrapper.extract.function_facts import Site, Where
from mimir_wrapper.extract.resolve.source_types import Context, Written
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import VALUES, Adt, Function, Impl, Scope, Trait
from mimir_wrapper.facts.kinds import Access, EdgeKind, Via
from mimir_wrapper.facts.types import ANY_TY, Ty, ty
from mimir_wrapper.traits.matching import Match

_AFTER_A_PATTERN = frozenset({"=>", "|", "if", "=", ",", ")", "]", "}", "."})
_NOT_NAMES = frozenset({"_", "self", "true", "false", "match", "if", "while", "in", "let", "return", "else", "mut"})
_QUOTING = ("stringify", "quote", "cfg")

IsOff = Callable[[SourceFile, int], bool]


class _Stretch(NamedTuple):
    """Tokens that the function's patterns can be written in."""

    file: SourceFile
    first: int
    last: int
    invocation: Where | None = None  # if they are a rule of a macro
    is_argument: bool = False  # of the macro in whose definition the function is written


class Patterns:
    """Use it once the function has all its other sites. `outs` has the recorder of each body, the function's first."""

    def __init__(self, outs: list[Recorder], is_off: IsOff) -> None:
        self._outs, self._is_off, self._out = outs, is_off, outs[0]
        self._types, self._catalog = self._out.types.types, self._out.catalog
        self._names, self._facts = self._types.printed.names, self._out.facts
        self._variables = {name for out in outs for name in out.types.body.names.values()}
        self._scopes = list(self._block_scopes())

    def record(self) -> None:
        anchor = self._out.placer.anchor
        switches = [(out, line) for out in self._outs for line in _switches(out.types.body)]
        stretches = [self._around(out, line) for out, line in switches]
        if anchor.item and not anchor.floating:
            stretches.insert(0, _Stretch(anchor.file, anchor.item.keyword, anchor.last))
        for stretch in dict.fromkeys(filter(None, stretches)):
            words = stretch.file.words
            for at in _names_in(stretch):
                if switches and _ends_pattern(words, at) and words[at] not in self._variables:
                    self._constant(stretch, at)
                elif words[at + 1] in ("{", "(") and words[at][0].isupper():
                    self._fields(stretch, at)

    @cached_property
    def _sites(self) -> dict[str | None, list[Site]]:
        by_target = defaultdict(list)
        for site in self._facts.sites:
            by_target[site.target].append(site)
        return by_target

    @cached_property
    def _accessed(self) -> set[str | None]:
        return {site.target for site in self._facts.sites if site.how != Access.INIT}

    def _block_scopes(self) -> Iterator[str]:
        yield self._types.function.scope
        number = 0
        while self._catalog.get(key := f"{self._types.key}{{}}{number}", Scope):
            yield key
            number += 1

    def _around(self, out: Recorder, line: Line) -> _Stretch | None:
        """For a test that is not written in the function's item: the macro's rule or argument that it comes from."""
        span, anchor = line.span, out.placer.anchor
        if own := out.placer.tokens(span):
            return None if anchor.item else _Stretch(anchor.file, own[0], own[1] + 1)
        file = out.placer.sources.named_by(span) if span else None
        if span is None or file is None:
            return None
        token = file.token_at(span.line, span.column)
        items = file.items_at(token)
        macro = next((item for item in items if item.kind == "macro"), None)
        if macro is None:
            is_argument = anchor.in_definition and file.name in out.placer.sources.files
            return (
                _Stretch(file, token, file.token_at(span.end_line, span.end_column), None, True)
                if is_argument
                else None
            )
        if items[-1].kind in ("fn", "const", "static"):
            return _Stretch(file, items[-1].keyword, items[-1].end, out.where(line))
        at = (macro.body or token) + 1
        while at <= token:
            end = file.tokens.partner.get(at, at)
            if end > token:
                return _Stretch(file, at, end, out.where(line))
            at = end + 1
        return None

    def _constant(self, stretch: _Stretch, at: int) -> None:
        path = self._path(stretch, at)
        for target in dict.fromkeys(self._constants(path)) if path else ():
            if self._catalog.is_local(target) and not self._is_off(stretch.file, at):
                self._add(stretch, at, target, EdgeKind.REFERS_FN, Via.FN_REF)

    def _constants(self, path: Ty) -> Iterator[str]:
        for scope in self._scopes:
            key = self._names.resolve(scope, _segments(path), VALUES)
            found = [ty(t.FN, key)] if key else self._associated(scope, path) if len(path.args) > 1 else []
            for value in found:
                if (record := self._catalog.get(value.name, Function)) and record.is_value:
                    self._out.keys.update(self._scopes)
                    yield resolve(self._types.solver, value).target or value.name

    def _associated(self, scope: str, path: Ty) -> list[Ty]:
        written, name, head = self._written(scope), path.args[-1].name, path.args[0]
        if head.kind == QUALIFIED and len(head.args) > 1:
            bounds = written.bounds(written.type(head.args[0]), head.args[1])
        else:
            subject = written.type(head.args[0] if head.kind == QUALIFIED else path.with_args(path.args[:-1]))
            if not t.head(subject):
                return []
            if found := self._types.printed.inherent(subject, ty(SEGMENT, name)):
                return found
            bounds = list(self._implemented(subject))
        traits = ((bound, self._catalog.get(bound.name, Trait)) for bound in bounds)
        return [ty(t.FN, own.items[name], bound.plain_args) for bound, own in traits if own and name in own.items]

    def _implemented(self, subject: Ty) -> Iterator[Ty]:
        for prefix in sorted(self._catalog.own):
            for index in sorted({key for table in self._catalog.tables(prefix) for key in table.impl_indexes()}):
                for impl in self._catalog.indexed(index, [prefix], [t.head(subject), ""]).values():
                    if impl.trait and (match := Match()).unify(impl.self_ty, subject):
                        yield t.substitute(impl.trait, match.values)

    def _fields(self, stretch: _Stretch, at: int) -> None:
        tokens, words = stretch.file.tokens, stretch.file.words
        tested = {}
        for index, (first, _) in enumerate(tokens.split(at + 2, tokens.partner[at + 1], angles=False)):
            name, start = (str(index), first) if words[at + 1] == "(" else (plain(words[first]), first + 2)
            if words[first] == "." and words[at + 1] == "(":  # the fields after `..` count from the end
                break
            is_field = words[at + 1] == "(" or words[first + 1] == ":"
            if is_field and (words[start] in ("(", "[", "&") or words[start][:1].isupper()):
                tested[name] = first
        path = self._path(stretch, at) if tested else None
        for key, name in self._fields_of(path) if path else ():
            if name in tested and key not in self._accessed and not self._is_off(stretch.file, at):
                self._add(stretch, tested[name], key, EdgeKind.READS_FIELD, Access.READ)

    def _fields_of(self, path: Ty) -> Iterator[tuple[str, str]]:
        """Of a struct or variant of this crate."""
        written = self._written(self._scopes[0])
        enum = written.type(path.with_args(path.args[:-1])) if len(path.args) > 1 else ANY_TY
        adt, variant = (enum, path.args[-1].name) if enum.kind == t.ADT else (written.type(path), "")
        if moniker.prefix(adt.name) == moniker.prefix(self._types.key) and self._catalog.get(adt.name, Adt):
            for field in self._out.types.fields(adt, variant):
                yield moniker.field(adt.name, variant, field.name), field.name

    def _written(self, scope: str) -> Written:
        function = self._types.function
        impl = self._catalog.get(function.owner, Impl)
        return Written(self._names, scope, Context(list(function.params), [], impl.self_ty if impl else None), [])

    def _path(self, stretch: _Stretch, last: int) -> Ty | None:
        """The path that ends at a token. None if a macro's argument is part of it, or it is no path."""
        words, first = stretch.file.words, _path_start(stretch.file.words, last)
        own = words[first : last + 1]
        if words[first - 1] == "$":
            if own[0] != "crate":
                return None
            if stretch.file.name not in self._out.placer.sources.files:
                return self._in_other_crate(own[1:])
        return _parsed(own)

    def _in_other_crate(self, rest: list[str]) -> Ty | None:
        """After `$crate`, in a macro of a crate that this one depends on."""
        externs = self._types.printed.crate.externs
        paths = (_parsed(["::", name, *rest]) for name, prefix in externs.items() if prefix in self._catalog.local)
        return next((path for path in paths if path and any(map(self._catalog.is_local, self._constants(path)))), None)

    def _add(self, stretch: _Stretch, token: int, target: str, kind: EdgeKind, how: str) -> None:
        line, column, _, end = stretch.file.range(token, token)
        file, line = (stretch.file.name, line) if stretch.is_argument else (None, line - self._out.placer.origin)
        where = stretch.invocation or Where(line, column, line, end, named=True, file=file)
        is_argument = any(call.end > token for call in stretch.file.calls_between(stretch.first, token))
        for site in self._sites[target]:
            if _holds(site.where, where) or (site.where.in_macro and (is_argument or stretch.invocation)):
                return
        closures = [closure for closure in self._facts.closures if _holds(closure.where, where)]
        source = max(closures, key=lambda closure: len(closure.moniker)).moniker if closures else self._out.source
        block = next((out.entry for out in self._outs if out.source == source), "0")
        self._facts.sites.append(Site(source, target, kind.value, str(how), where, block))
        self._sites[target].append(self._facts.sites[-1])
        self._accessed.add(target)
        self._out.refer(target)


def _switches(body: Body) -> Iterator[Line]:
    """A `false_edge` has the span of an arm's pattern."""
    ends = (block.lines[-1] for block in body.blocks.values())
    return (line for line in ends if line.statement.kind in ("switch", "false_edge"))


def _names_in(stretch: _Stretch) -> Iterator[int]:
    """Outside attributes, inner items, and macros that only quote."""
    file, first, last = stretch[:3]
    words, at = file.words, first
    around = file.items_at(first)
    items = around[-1].children if around else file.items
    skipped = {item.start: item.end for item in items if first < item.start <= last}
    skipped |= {call.name_at: call.end for call in file.calls_between(first, last) if call.name in _QUOTING}
    while at < last:
        word = words[at]
        if at in skipped:
            at = skipped[at]
        elif word == "#" and words[at + 1] == "[":
            at = file.tokens.partner[at + 1]
        elif word not in _NOT_NAMES and is_identifier(word) and (words[at - 1] != "." or words[at - 2] == "."):
            yield at
        at += 1


def _ends_pattern(words: list[str], at: int) -> bool:
    return words[at + 1] in _AFTER_A_PATTERN and (words[at + 1] != "." or words[at + 2] == ".")


def _path_start(words: list[str], at: int) -> int:
    while at > 1 and words[at - 1] == "::":
        before, depth = at - 2, 0
        while before and (depth := depth + (words[before] == ">") - (words[before] == "<")) > 0:
            before -= 1
        if words[before] != "<" and (words[before] in _NOT_NAMES - {"self"} or not is_identifier(words[before])):
            return at - 1
        at = before
    return at


def _parsed(words: list[str]) -> Ty | None:
    cursor = Cursor(padded(words), printed=False)
    try:
        return cursor.finish(cursor.path())
    except Unparsable:  # a macro's arguments need not be Rust
        return None


def _segments(path: Ty) -> list[str]:
    return ([""] if path.name else []) + [segment.name for segment in path.args]


def _holds(outer: Where, inner: Where) -> bool:
    start, end = (outer.line, outer.column), (outer.end_line, outer.end_column)
    return outer.file == inner.file and start <= (inner.line, inner.column) < end
