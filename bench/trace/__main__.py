"""Check `mimir trace` on ripgrep's tests: `python -m bench.trace FOLDER`. Exits with 1 if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench.assemble import assemble
from bench.markdown import table
from bench.trace import agreement, overhead

_TESTS = ["test", "--workspace", "--tests", "--no-fail-fast"]
# Each of these starts `rg`, which takes callgrind seconds. Those of `json::` stay.
_SLOW = [f"--skip={module}::" for module in ("binary", "feature", "misc", "multiline", "regression")]
_LEAST_AGREEMENT, _MOST_FOR_TESTS, _MOST_FOR_LOOP = 0.999, 2, 5


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.trace", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the workspace, outside the repository; filled as needed")
    parser.add_argument("--only", choices=("agreement", "overhead"))
    parser.add_argument("--every-test", action="store_true", help="give callgrind all the tests that start rg")
    parser.add_argument("--repeats", type=int, default=3, help="of each timed run (default: %(default)s)")
    args = parser.parse_args()
    root, met = assemble(args.folder, "ripgrep"), True
    if args.only != "overhead":
        found = agreement.compare(root, [*_TESTS, "--", *([] if args.every_test else _SLOW)])
        share = 1 - len(found.differences) / found.pairs
        print(*found.differences, sep="\n")
        print(f"{share:.2%} of {found.pairs:,} pairs of site and target agree, over {found.calls:,} calls.")
        print(f"{found.unplaced} of the trace's direct arcs have no single site, and {found.unlinked} arcs no link.")
        met &= share >= _LEAST_AGREEMENT
    if args.only != "agreement":
        tests = overhead.measure(root, _TESTS, args.repeats)
        with tempfile.TemporaryDirectory() as scratch:
            loop = overhead.measure(overhead.write_loop(Path(scratch)), ["run"], args.repeats)
        rows = [
            [f"{name}: {part}", f"{plain:.2f}", f"{traced:.2f}", f"{traced / plain:.2f}"]
            for name, times in (("ripgrep's tests", tests), ("A loop of calls", loop))
            for part, (plain, traced) in times._asdict().items()
        ]
        print(table(["CPU seconds", "Plain", "Traced", "Ratio"], rows))
        met &= tests.programs[1] <= _MOST_FOR_TESTS * tests.programs[0]
        met &= loop.programs[1] <= _MOST_FOR_LOOP * loop.programs[0]
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
