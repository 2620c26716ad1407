"""Check Mímir against recorded runs: `python -m bench.accuracy FOLDER`. Exits with 1 if a target is missed."""

import argparse
import sys

from bench.accuracy.check import check
from bench.assemble import add_workspace_arguments, assemble
from bench.catalog import WORKSPACES
from bench.markdown import table


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.accuracy", description=__doc__)
    add_workspace_arguments(parser, [name for name, workspace in WORKSPACES.items() if workspace.tests])
    parser.set_defaults(workspaces=["ripgrep", "async", "formats", "generics"])  # the others run too long
    parser.add_argument("--no-peer", action="store_true", help="leave rust-analyzer out")
    args = parser.parse_args()

    columns = {}
    for name in args.workspaces:
        columns[name] = check(assemble(args.folder, name), WORKSPACES[name], with_peer=not args.no_peer)
        for measure in columns[name]:
            if measure.misses:
                print(f"## {name}: {measure.title}: {measure.value}", *measure.misses, "", sep="\n", flush=True)
    print(
        table(
            ["", *columns],
            ([row[0].title, *(each.cell for each in row)] for row in zip(*columns.values(), strict=True)),
        )
    )
    return 0 if all(measure.met for column in columns.values() for measure in column) else 1


if __name__ == "__main__":
    sys.exit(main())
