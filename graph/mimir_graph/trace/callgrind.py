"""A trace in the callgrind format, which the Valgrind manual specifies. Its one event is a call."""

from collections import defaultdict
from collections.abc import Iterator

from mimir_graph.trace.stored import Arc, Row, Trace


def callgrind_lines(trace: Trace) -> Iterator[str]:
    """A trace has no stacks, so the cost of an arc is its own calls, without those that they led to."""
    rows = trace.rows()
    leaving: dict[int | None, list[tuple[Row, Arc]]] = defaultdict(list)
    for row in rows:
        for arc in row.arcs:
            leaving[arc.caller].append((row, arc))
    yield from (
        "# callgrind format",
        "version: 1",
        "creator: mimir",
        f"cmd: {_one_line('; '.join(trace.header.commands))}",
    )
    yield from ("positions: line", "events: Calls", f"summary: {sum(row.calls for row in rows)}")
    for number, row in enumerate(rows):
        if row.calls or leaving[number]:
            yield from ("", f"fl={_one_line(row.file)}", f"fn={_one_line(row.name)}", f"{row.line + 1} {row.calls}")
        for callee, arc in leaving[number]:
            yield from (f"cfi={_one_line(callee.file)}", f"cfn={_one_line(callee.name)}")
            yield f"calls={arc.calls} {callee.line + 1}"
            yield f"{(row.line if arc.line is None else arc.line) + 1} {arc.calls}"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
