"""Collects the sites of one body."""

from collections.abc import Sequence

from mimir_wrapper.compiler.mir import Line, Span
from mimir_wrapper.extract.body.boxes import Boxes
from mimir_wrapper.extract.body.local_types import BodyTypes
from mimir_wrapper.extract.function_facts import FunctionFacts, Site, Stub, Where, stub_for
from mimir_wrapper.extract.source_map.spans import Picker, Placer
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.kinds import EdgeKind, Via
from mimir_wrapper.facts.types import Ty, ty
from mimir_wrapper.traits import obligation


class Recorder:
    def __init__(
        self, facts: FunctionFacts, types: BodyTypes, placer: Placer, keys: set[str], encoded: dict[Ty, str]
    ) -> None:
        self.facts, self.types, self.placer, self.source = facts, types, placer, types.key
        self.catalog, self.solver = types.catalog, types.types.solver
        self.keys = keys  # of the declarations that the facts rest on
        self.block = self.entry = ""  # the one that is being read, and the body's first
        self.boxes = Boxes(types)
        self._encoded = encoded
        self._own = moniker.prefix(self.source)

    def where(self, line: Line, span: Span | None = None, pick: Picker | None = None) -> Where:
        return self.placer.where(line, span or line.span, pick)

    def site(
        self,
        kind: EdgeKind,
        how: str,
        target: str | None,
        where: Where,
        parts: Sequence[Ty] = (),
        handed: Sequence[str] = (),
    ) -> None:
        text = None
        if parts:
            term = ty(obligation.ALL, how, tuple(dict.fromkeys(parts)))
            text = self._encoded.get(term) or self._encoded.setdefault(term, obligation.encode(term))
        self.facts.sites.append(
            Site(self.source, target, kind.value, str(how), where, self.block, text, tuple(handed) or None)
        )
        if target:
            self.refer(target)

    def dispatch(self, via: Via, where: Where, parts: Sequence[Ty]) -> None:
        if parts:
            self.site(EdgeKind.DISPATCH, via, None, where, parts)

    def refer(self, key: str, stub: Stub | None = None) -> None:
        self.keys.add(key)
        is_foreign = key not in self.facts.stubs and moniker.prefix(key) != self._own
        if is_foreign and (stub := stub or stub_for(self.catalog, key)):
            self.facts.stubs[key] = stub
