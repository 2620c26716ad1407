"""The hover. It stands below rust-analyzer's, so it leaves out signatures and documentation."""

from collections.abc import Callable, Sequence

from mimir_graph.queries import completeness, counts, fields
from mimir_graph.queries.mir import mir
from mimir_graph.results import Direction, MirBlock, Symbol
from mimir_server.annotations.history import head_section
from mimir_server.annotations.lens_kinds import callers_title
from mimir_server.annotations.origins import origin_section
from mimir_server.annotations.questions import effects_section, shape_section, tables_section
from mimir_server.annotations.ran import ran_section
from mimir_server.requests.support.view import View
from mimir_server.text.markdown import code, plain, table
from mimir_server.wording import counted, listed
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind

MOST_BLOCKS = 8
MOST_NAMES = 8
MOST_SUCCESSORS = 4

Section = Callable[[View, Sequence[Symbol]], str | None]


def hover(view: View, symbols: Sequence[Symbol]) -> str | None:
    """Markdown, for the symbols of the workspace. Other items than functions and fields have only their origin."""
    ours = [symbol for symbol in symbols if not symbol.outside]
    functions = [symbol for symbol in ours if symbol.kind in FUNCTIONS]
    chosen = functions or [symbol for symbol in ours if symbol.kind == NodeKind.FIELD]
    wanted = FUNCTION_SECTIONS if functions else FIELD_SECTIONS if chosen else (origin_section,)
    chosen = chosen or ours
    sections = list(filter(None, (section(view, chosen) for section in wanted))) if chosen else []
    if not sections:
        return None
    title = (
        f"**Mímir** · {listed([code(path) for path in dict.fromkeys(view.names(symbol).full for symbol in chosen)])}"
    )
    snapshot = view.snapshot
    gaps = completeness.of_users(snapshot, chosen) or completeness.of_reach(snapshot, functions, Direction.FORWARD)
    caveat = view.caveat(gaps)
    return "\n\n".join(filter(None, (title, *sections, caveat and f"*{plain(caveat)}*")))


def _callers(view: View, symbols: Sequence[Symbol]) -> str:
    return callers_title(counts.caller_count(view.snapshot, symbols))


def _body(view: View, symbols: Sequence[Symbol]) -> str | None:
    body = mir(view.snapshot, symbols[0], limit=MOST_BLOCKS)
    if body is None:
        return None
    whose = f" of {code(view.names(body.symbol).short)}" if len(symbols) > 1 else ""
    shown = f", the first {len(body.blocks)} shown" if body.total > len(body.blocks) else ""
    summary = f"Fingerprint{whose} {code(body.fingerprint)} · {counted(body.total, 'block')}{shown}"
    return f"{summary}\n\n{table(('block', 'fingerprint', 'terminator', 'callee', 'next'), map(_row, body.blocks))}"


def _row(block: MirBlock) -> tuple[str, ...]:
    callee = code(block.callee) if block.callee else ""
    return block.name, code(block.fingerprint), block.terminator, callee, listed(block.successors, MOST_SUCCESSORS)


def _writers(view: View, symbols: Sequence[Symbol]) -> str:
    found = fields.writers(view.snapshot, symbols)
    names = listed([code(view.names(use.symbol).short) for use in found.items], MOST_NAMES)
    return counted(found.total, "writer") + (f": {names}" if names else "")


FUNCTION_SECTIONS: tuple[Section, ...] = (
    _callers,
    ran_section,
    origin_section,
    effects_section,
    tables_section,
    shape_section,
    head_section,
    _body,
)
FIELD_SECTIONS: tuple[Section, ...] = (_writers, origin_section)
