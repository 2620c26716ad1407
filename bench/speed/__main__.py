"""Measure Mímir against its speed targets: `python -m bench.speed FOLDER`. Exits with 1 if one is missed."""

import argparse
import compileall
import sys
from collections.abc import Iterable

import mimir_graph
import mimir_server
import mimir_wrapper
from bench.assemble import add_workspace_arguments, assemble
from bench.catalog import WORKSPACES
from bench.markdown import table
from bench.speed.figures import Part, Plan
from bench.speed.measure import measure
from bench.speed.targets import HEADER, Row, core_rows, dependency_rows, rows, scaling_rows

# For ripgrep, then for the large workspace, where each step takes ten times as long.
_COUNTS = {
    "repeats": ((7, 3), "times that each edit is made, and that lenses are resolved"),
    "starts": ((3, 1), "warm starts of each server"),
    "colds": ((3, 1), "cold builds"),
    "queries": ((1000, 300), "functions whose callers are asked for"),
    "saves": ((200, 10), "saves over which memory is watched"),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.speed", description=__doc__)
    add_workspace_arguments(parser, ["ripgrep", "large", "async"])
    parser.add_argument("--rows", nargs="+", type=Part, choices=list(Part), default=list(Part), help="default: all")
    for option, ((small, large), meaning) in _COUNTS.items():
        parser.add_argument(f"--{option}", type=_count, help=f"{meaning} (default: {small}; large: {large})")
    args = parser.parse_args()

    # pip does this for a wheel, but not for the editable install of the development environment.
    for package in (mimir_wrapper, mimir_graph, mimir_server):
        compileall.compile_dir(package.__path__[0], quiet=1)
    measured, met = {}, True
    for name in args.workspaces:
        counts = {key: getattr(args, key) or defaults[name == "large"] for key, (defaults, _) in _COUNTS.items()}
        plan = Plan(frozenset(args.rows), **counts, is_large=name == "large")
        measured[name] = figures = measure(assemble(args.folder, name), WORKSPACES[name], plan)
        if WORKSPACES[name].spots:
            met &= _print(f"{name}: {figures.bodies:,} bodies", [*rows(figures, plan), *core_rows(figures)])
        else:
            met &= _print(name, dependency_rows(figures))
    if {"ripgrep", "large"} <= measured.keys():
        small_figures, large_figures = measured["ripgrep"], measured["large"]
        title = f"large against ripgrep: {large_figures.bodies / small_figures.bodies:.1f} times the bodies"
        met &= _print(title, scaling_rows(small_figures, large_figures, "ripgrep", plan))
    return 0 if met else 1


def _print(title: str, found: Iterable[Row]) -> bool:
    listed = list(found)
    if listed:
        print(f"### {title}\n\n{table(HEADER, (row.cells() for row in listed))}\n", flush=True)
    return all(row.met for row in listed)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


if __name__ == "__main__":
    sys.exit(main())
