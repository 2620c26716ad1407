"""The links to a program's own `#[panic_handler]`, which only the linker joins to the panics that run it."""

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler.mir import Line
from mimir_wrapper.extract.body.recorder import Recorder
from mimir_wrapper.facts import decls, moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import LangItem
from mimir_wrapper.facts.kinds import EdgeKind, Via
from mimir_wrapper.facts.types import ty
from mimir_wrapper.traits import obligation
from mimir_wrapper.traits.catalog import LANG_CRATES, Catalog


def panic_handler(catalog: Catalog) -> str | None:
    """In the unit, or in a crate of the workspace that it links."""
    records = (table.get(decls.PANIC_HANDLER_KEY) for prefix in sorted(catalog.own) for table in catalog.tables(prefix))
    return next((record.item for record in records if isinstance(record, LangItem)), None)


def record_panics(out: Recorder, handler: str, prefix: str, callees: dict[int, str]) -> None:
    """A panic calls the handler. A check, a drop or another crate's code may, and the first of those stands for all."""
    is_linked = False
    lines = {number: block.lines[-1] for number, block in out.types.body.blocks.items()}
    for number, line in lines.items():
        if _is_panic(line):
            out.block, is_linked = f"{prefix}{number}", True
            out.site(EdgeKind.CALLS, Via.LIBRARY, handler, out.where(line))
    for number, line in lines.items():
        is_own_call = moniker.prefix(callees.get(number, "")) == moniker.prefix(out.source) and not _is_method(line)
        if not is_linked and line.statement.kind in ("assert", "drop", "call", "tailcall") and not is_own_call:
            out.block, is_linked = f"{prefix}{number}", True
            out.refer(handler)
            out.dispatch(Via.LIBRARY, out.where(line), [obligation.maybe(ty(obligation.RUN, "", (ty(t.FN, handler),)))])


def _is_panic(line: Line) -> bool:
    callee = line.statement.operands[0] if line.statement.kind == "call" else None
    names = [segment.name for segment in callee.term.args] if callee and callee.kind == mir.FUNCTION else [""]
    return names[0] in LANG_CRATES and (names[1:2] == ["panicking"] or names[1:] == ["rt", "panic_fmt"])


def _is_method(line: Line) -> bool:
    """Of a trait, so that an impl in another crate may run."""
    return any(len(segment.args) > 1 and not segment.name for segment in line.statement.operands[0].term.args)
