"""Time the questions, and check `dead` and `tests` against real runs: `python -m bench.questions FOLDER`.

Exits with 1 if a check fails.
"""

import argparse
import sys

from bench.assemble import add_workspace_arguments, assemble
from bench.catalog import WORKSPACES
from bench.markdown import table
from bench.questions.judge import judge
from bench.questions.timing import timings
from mimir_graph.load.loader import Loader
from mimir_wrapper.indexer import Indexer


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.questions", description=__doc__)
    add_workspace_arguments(parser, list(WORKSPACES))
    parser.set_defaults(workspaces=["ripgrep", "large"])
    parser.add_argument("--only-times", action="store_true", help="neither build nor run anything")
    args = parser.parse_args()

    met = True
    for name in args.workspaces:
        root = assemble(args.folder, name)
        with Indexer(root) as indexer:
            stems, loader = indexer.run().stems, Loader()
        print(table([name, "first, ms", "median, ms", "slowest, ms"], timings(root, loader, indexer.dump, stems)), "\n")
        if WORKSPACES[name].tests and not args.only_times:
            measures = list(judge(root, WORKSPACES[name], loader.load(indexer.dump, stems)))
            for measure in measures:
                print(*(f"{measure.title}: {miss}\n" for miss in measure.misses[:50]), sep="", end="")
            print(table([name, ""], ([measure.title, measure.value] for measure in measures)), "\n")
            met &= all(measure.met for measure in measures)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
