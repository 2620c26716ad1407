"""Check reach against the compiler, and time dispatch: `python -m bench.reach FOLDER`. Exits with 1 on a miss."""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench.accuracy.check import Measure
from bench.assemble import add_workspace_arguments, assemble
from bench.catalog import WORKSPACES
from bench.markdown import table
from bench.reach.cost import dispatch_cost
from bench.reach.precision import precision
from bench.reach.references import References
from mimir_graph.dispatch.cache import CachedDispatcher
from mimir_graph.load.loader import Loader
from mimir_wrapper.indexer import Indexer

_SHOWN = 5


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.reach", description=__doc__)
    add_workspace_arguments(parser, [name for name, workspace in WORKSPACES.items() if workspace.tests])
    args = parser.parse_args()
    columns = {}
    for name in args.workspaces:
        columns[name] = list(_measures(assemble(args.folder, name), name))
        print(f"## {name}", *(f"{each.title}: {each.value}" for each in columns[name]), sep="\n")
        print(*(miss for each in columns[name] for miss in each.misses), "", sep="\n", flush=True)
    rows = zip(*columns.values(), strict=True)
    print(table(["", *columns], ([row[0].title, *(each.cell for each in row)] for row in rows)))
    return 0 if all(each.met for column in columns.values() for each in column) else 1


def _measures(root: Path, name: str) -> Iterator[Measure]:
    with Indexer(root) as indexer:
        indexer.clean()
        started = time.perf_counter()
        stems = indexer.run().stems
        indexing = time.perf_counter() - started
    seconds, megabytes = dispatch_cost(indexer.dump, stems)
    snapshot = Loader(CachedDispatcher()).load(indexer.dump, stems)
    found, workspace = precision(snapshot, References(root)), WORKSPACES[name]
    means = ", ".join(f"{total / found.roots:.0f}" for total in (found.compiler, found.evidenced, found.listed))
    yield Measure("Functions for each root: compiler, evidenced, with possible", means)
    share, misses = found.agreed / found.evidenced, found.ruled_out.most_common(_SHOWN)
    shown = [f"{function} is ruled out for {count} roots" for function, count in misses]
    yield Measure("Precision", f"{share:.1%}", share >= workspace.least_precision, shown)
    share, width = found.agreed / found.compiler, found.listed / found.compiler
    yield Measure("Share of the compiler's set that is evidenced", f"{share:.1%}", share >= 0.9)
    yield Measure("Reach with possible links, against that set", f"{width:.2f}", width <= workspace.most_width)
    yield Measure("Dispatch, against the index before it", f"{seconds / indexing:.2f}", seconds <= indexing)
    yield Measure("Peak memory of dispatch", f"{megabytes} MB", megabytes < 1024)
    yield Measure("Functions past a limit", str(len(snapshot.dispatched.widened)))


if __name__ == "__main__":
    sys.exit(main())
