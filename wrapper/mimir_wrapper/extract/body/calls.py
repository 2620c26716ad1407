"""The sites that lead to functions: calls, functions used as values, and coercions."""

from collections.abc import Callable, Sequence

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler.mir import Line, Span
from mimir_wrapper.compiler.statements import Operand
from mimir_wrapper.compiler.tokens import plain
from mimir_wrapper.compiler.type_syntax import PATH, QUALIFIED
from mimir_wrapper.extract.body.callees import Resolved, resolve
from mimir_wrapper.extract.body.escapes import dropped_by_library, erased_pairs
from mimir_wrapper.extract.body.local_types import UNCLEAR
from mimir_wrapper.extract.body.recorder import Recorder
from mimir_wrapper.extract.collect.declarations import ASYNC
from mimir_wrapper.extract.function_facts import Stub, Where, origin_of
from mimir_wrapper.extract.resolve.mir_types import CONSTRUCTOR, describe_path
from mimir_wrapper.extract.source_map.anchors import Anchor
from mimir_wrapper.extract.source_map.spans import callee_name
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import TYPES, Function
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind, Origin, Via
from mimir_wrapper.facts.types import ANY_TY, Ty, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.catalog import LANG_CRATES, LANG_PREFIXES, lang_prefix

_SYSROOT = (*LANG_CRATES, "std_detect")
# Given a span and several things that its path can mean, those that the source there does mean.
Chooser = Callable[[Span | None, list[Ty]], list[Ty]]


class Calls:
    def __init__(
        self,
        recorder: Recorder,
        choose: Chooser,
        anchor_of: Callable[[str], Anchor | None],
        resolved: dict[Ty, Resolved],
    ) -> None:
        self.out, self.types, self.solver, self.catalog = recorder, recorder.types, recorder.solver, recorder.catalog
        self._choose, self._anchor_of, self._resolved = choose, anchor_of, resolved
        self._awaited: int | None = None
        self._erased: list[tuple[Where, str, Ty, Ty]] = []  # coercions to objects of a library's traits
        self._taken: list[tuple[Where, str, Ty]] = []  # objects that library functions take as such

    def call(self, line: Line) -> tuple[Ty | None, Resolved | None]:
        """The callee as MIR names it, and what that resolves to."""
        callee, *operands = line.statement.operands
        tally, span = self.out.facts.tally, next(iter(line.named), line.span)
        arguments = [self.types.operand(operand) for operand in operands]
        if callee.kind != mir.FUNCTION:
            self._through_value(line, callee, arguments)
            return None, None
        tally.callees += 1
        options = [option for option in self.types.values(callee.term) if option.kind != CONSTRUCTOR]
        options = self._fitting(options, span, arguments)
        # Copies that a macro made of one piece of source cannot be told apart, and need not be.
        places = {
            anchor and (anchor.file, anchor.name_at) for anchor in map(self._anchor_of, (o.name for o in options))
        }
        if not options or (len(options) > 1 and (len(places) > 1 or None in places)):
            self._unclear(line, span, callee.term, options, arguments)
            return None, None
        awaited = self._follow_await(line, options[0])
        self.out.boxes.called(line, options)
        for option in options:
            resolved = self._resolve(option)
            if awaited is not None and _adds_nothing(option, resolved):
                continue
            if resolved.via == Via.DYN and operands and (receiver := operands[0].place):
                resolved = resolved._replace(parts=[self.out.boxes.narrowed(receiver, resolved.parts[0])])
            self._record(line, span, option, resolved, operands, arguments)
        tally.workspace_callees += self.catalog.is_local(resolved.target or option.name)
        return option, resolved

    def value(self, line: Line, path: Ty) -> None:
        """A function, const or static that is named and not called."""
        options = self.types.values(path)
        name = path.args[-1].name
        span = next(
            (span for span in line.named if self._spells(span, name)),
            line.span if len(line.named) != 1 else line.named[0],
        )
        if not options and not name.startswith("{") and name not in self.types.types.variables:
            self.types.types.unresolved[describe_path(path)] = None
        for option in self._choose(span, options) if len(options) > 1 else options:
            if option.kind == t.FN:
                resolved = self._resolve(self.types.types.settled(option))
                if (
                    resolved.function.is_value
                    and resolved.via == Via.STATIC
                    and not self.catalog.is_local(resolved.target or "")
                ):
                    continue
                where = self.out.where(line, span, callee_name(name, renamable=not resolved.function.owner))
                how = Via.FN_REF if resolved.via == Via.STATIC else resolved.via
                self._refer(resolved, option)
                self.out.site(EdgeKind.REFERS_FN, how, resolved.target, where, resolved.parts)

    def cast(self, line: Line) -> None:
        statement, settled = line.statement, self.types.types.settled
        if statement.name not in ("Unsize", "ReifyFnPointer", "ClosureFnPointer", "UnsafeFnPointer", "Transmute"):
            return
        source, target = settled(self.types.operand(statement.operands[0])), settled(self.types.rvalue(statement))
        pairs = (
            erased_pairs(source, target)
            if statement.name == "Unsize"
            else ([(source, target)] if target.kind == t.FN_PTR else [])
        )
        for value, erased in pairs:
            where = self.out.where(line)
            self.out.dispatch(Via.DYN, where, [obligation.flow(obligation.behind(erased), value)])
            if erased.kind == t.DYN and erased.name and self._is_outside(erased.name):
                self._erased.append((where, self.out.block, value, erased))

    def finish(self) -> None:
        """Library code can call the methods of an object of its own traits: surely if this body hands it one."""
        taken = {dyn.name for _, _, dyn in self._taken}
        for where, block, value, dyn in self._erased:
            self.out.block = block
            if self.catalog.involves_workspace(value):
                part = obligation.use(ty(t.BOUND, dyn.name, (value, *dyn.plain_args)))
                self.out.dispatch(
                    Via.LIBRARY, where, self._left_to(dyn.name, [part if dyn.name in taken else obligation.maybe(part)])
                )
        made = {dyn.name for _, _, _, dyn in self._erased}
        for where, block, dyn in self._taken:
            self.out.block = block
            if dyn.name not in made:
                part = obligation.use(ty(t.BOUND, dyn.name, (dyn, *dyn.plain_args)))
                self.out.dispatch(Via.LIBRARY, where, self._left_to(dyn.name, [part]))

    def _is_outside(self, key: str) -> bool:
        """To the workspace, a dependency is library code even if it is dumped."""
        return not (self.catalog.is_own if self.catalog.is_own(self.out.source) else self.catalog.is_local)(key)

    def _left_to(self, key: str, parts: list[Ty]) -> list[Ty]:
        """A dumped dependency's own bodies say what else it runs."""
        return [*map(obligation.handed, parts)] if self.catalog.is_local(key) else parts

    def _fitting(self, options: list[Ty], span: Span | None, arguments: list[Ty]) -> list[Ty]:
        if len(options) == 1 and options[0].kinds.isdisjoint(UNCLEAR):
            return [self.types.types.settled(options[0])]
        fitting = [fitted for option in options if (fitted := self.types.fit(option, arguments))]
        fitting = fitting or [self.types.types.settled(option) for option in options]
        return (
            self._choose(span, fitting)
            if len(fitting) > 1 or t.EITHER in next(iter(fitting), ANY_TY).kinds
            else fitting
        )

    def _record(
        self,
        line: Line,
        span: Span | None,
        callee: Ty,
        resolved: Resolved,
        operands: list[Operand],
        arguments: list[Ty],
    ) -> None:
        function, target = resolved.function, resolved.target
        runs_value = function.owner in lang_items.FN_TRAITS
        where = self.out.where(line, span, callee_name(function.name, renamable=not function.owner or runs_value))
        if runs_value and where.named:
            where = Where(where.line, where.column, where.end_line, where.end_column, file=where.file)
        arguments = [self.types.types.settled(argument) for argument in arguments]
        parts = list(resolved.parts)
        if resolved.via == Via.STATIC and self._is_outside(target or ""):
            moved = [operand.kind == mir.MOVE for operand in operands]
            dropped = dropped_by_library(self.catalog, callee, function, arguments, moved, resolved.output)
            parts += self._left_to(target or "", dropped)
        if self._is_outside(target or ""):
            declared = (part for input_ in function.inputs if t.DYN in input_.kinds for part in t.walk(input_))
            self._taken += [(where, self.out.block, t.substitute(dyn, {})) for dyn in declared if dyn.kind == t.DYN]
        kinds = (t.CLOSURE, t.FN, t.OPAQUE)
        inside = (part for argument in arguments if not argument.kinds.isdisjoint(kinds) for part in t.walk(argument))
        handed = [
            part.name.removesuffix(ASYNC) for part in inside if part.kind in kinds[:2] or part.name.endswith(ASYNC)
        ]
        self._refer(resolved, callee)
        self._note_library(resolved)
        kind = EdgeKind.CALLS if target else EdgeKind.DISPATCH
        self.out.site(kind, resolved.via, target, where, parts, list(dict.fromkeys(handed)))

    def _note_library(self, resolved: Resolved) -> None:
        """Which dependency is left to choose among the methods of which trait."""
        for part in resolved.parts:
            if part.kind == obligation.LIBRARY_CALL:
                traits = [each.args[0].name for each in part.args if each.kind == obligation.USE]
            else:
                traits = [resolved.function.owner] if part.kind == obligation.METHOD else []
            crate = moniker.prefix(resolved.target or "")
            if crate not in LANG_PREFIXES and crate not in self.catalog.local:
                self.out.facts.tally.library_bounds += [(crate, trait) for trait in traits]

    def _follow_await(self, line: Line, callee: Ty) -> int | None:
        """For either call of an `.await`, `into_future` and then `poll`: the local that is awaited."""
        statement, function = line.statement, self.catalog.get(callee.name, Function) or Function()
        if function.owner == lang_items.INTO_FUTURE:
            place = statement.operands[1].place
            self._awaited = place.local if place else None
            return self._awaited
        if function.owner == lang_items.FUTURE:
            awaited, self._awaited = self._awaited, None
            return awaited
        return None

    def _refer(self, resolved: Resolved, callee: Ty) -> None:
        self.out.keys.add(callee.name)
        if resolved.function.owner.endswith("#") or resolved.impl:
            self.out.keys.add(callee.name.rpartition("#")[0] + "#")
        if resolved.impl and resolved.target:
            subject, name = resolved.impl.path.rpartition("::")[2], resolved.function.name
            trait = self.catalog.record(resolved.impl.trait.name) if resolved.impl.trait else None
            label = f"<{subject} as {trait.path.rpartition('::')[2] if trait else '_'}>::{name}"
            origin = origin_of(self.catalog, resolved.target)
            self.out.refer(
                resolved.target,
                Stub(NodeKind.METHOD, name, f"{resolved.impl.path}::{name}", label, origin, False, callee.name),
            )
            self.out.refer(callee.name)

    def _resolve(self, callee: Ty) -> Resolved:
        if callee not in self._resolved:
            found = self._resolved[callee] = resolve(self.solver, callee)
            if found.via == Via.STATIC and self.catalog.is_local(key := found.target or "") and self._is_outside(key):
                found.parts.append(obligation.handed(ty(obligation.RUN, "", (callee,))))
        found = self._resolved[callee]
        self.types.types.note_opaques(found.output)
        if awaited := found.function.awaited:
            self.types.types.note_opaques(self.solver.instantiated(awaited, found.function, found.args or callee.args))
        return found

    def _through_value(self, line: Line, callee: Operand, arguments: list[Ty]) -> None:
        value = self.types.types.settled(self.types.operand(callee))
        span = self.types.body.local_spans.get(callee.place.local) if callee.place else None
        where = self.out.where(line, span if self.out.placer.tokens(span) else None)
        if value.kind == t.FN and self.catalog.get(value.name, Function):  # a local that holds one known function
            resolved = self._resolve(value)
            self._refer(resolved, value)
            self.out.site(EdgeKind.CALLS, resolved.via, resolved.target, where, resolved.parts)
        else:
            self.out.dispatch(Via.FN_PTR, where, [ty(obligation.RUN, "", (value,))])

    def _unclear(self, line: Line, span: Span | None, path: Ty, options: list[Ty], arguments: Sequence[Ty]) -> None:
        """Never drop: each function that it could be is possible, and so is all that unknown code could do."""
        parts = [obligation.maybe(ty(obligation.RUN, "", (option,))) for option in options if option.kind == t.FN]
        given = [self.types.types.settled(argument) for argument in arguments]
        parts += [
            obligation.maybe(ty(obligation.EXPOSE, "", (value,)))
            for value in given
            if not options and self.catalog.involves_workspace(value)
        ]
        self.out.dispatch(Via.STATIC if options else Via.LIBRARY, self.out.where(line, span), parts)
        tally = self.out.facts.tally
        if any(self.catalog.is_local(option.name) for option in options) or self._starts_inside(path):
            tally.workspace_callees += 1
            tally.unresolved_callees.append(f"{describe_path(path)} in {moniker.split(self.out.source)[2]}")
        elif parts or path.args[0].name not in _SYSROOT:
            self.types.types.unresolved[describe_path(path)] = None
        if not options:
            key, stub = _stand_in(path)
            self.out.refer(key, stub)
            self.out.site(EdgeKind.CALLS, Via.STATIC, key, self.out.where(line, span))

    def _starts_inside(self, path: Ty) -> bool:
        printed, first = self.types.types.printed, path.args[0]
        if first.kind == QUALIFIED:
            return any(self._starts_inside(part) for part in first.args[-1:] if part.kind == PATH)
        own = printed.names.member(printed.crate.root, first.name, TYPES) or ""
        roots = printed.names.roots_named(first.name)
        return any(map(self.catalog.is_local, [own, *roots])) or not (own or roots or first.name in _SYSROOT)

    def _spells(self, span: Span, name: str) -> bool:
        own = self.out.placer.tokens(span)
        return own is not None and name in map(plain, self.out.placer.file.words[own[0] : own[1] + 1])


def _stand_in(path: Ty) -> tuple[str, Stub]:
    """For a callee that no declaration fits, so that its effects count. Std's private functions differ by release."""
    if path.args[0].name in _SYSROOT:
        names = [segment.name for segment in path.args if segment.name]
        key = f"{lang_prefix(names[0])}{'/'.join(map(moniker.escape, names[1:]))}()."
        return key, Stub(NodeKind.FN, names[-1], "::".join(names), "::".join(names[-2:]), Origin.LANG)
    text = describe_path(path)
    return f"{moniker.UNRESOLVED}{moniker.escape(text)}().", Stub(
        NodeKind.FN, path.args[-1].name, text, text, Origin.LIBRARY
    )


def _adds_nothing(callee: Ty, resolved: Resolved) -> bool:
    """For a call of `.await`. A future is its own `into_future`, and an async function's call leads to its body."""
    subject, is_blanket = callee.args[0], resolved.impl is not None and resolved.impl.self_ty.kind == t.PARAM
    if resolved.function.name == "into_future":
        return is_blanket or subject.kind == t.OPAQUE
    return subject.name.endswith(ASYNC)
