"""Compare an incremental index with a clean one over seeded edits: `python -m bench.incremental FOLDER`.

Exits with 1 if they differ. A run goes on where the last one with the same code stopped.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import msgspec
import xxhash

import mimir_graph
import mimir_wrapper
from bench.assemble import assemble
from bench.catalog import Workspace
from bench.incremental.session import Outcome, run_session

WORKSPACE = Workspace(("walkdir@2.5.0", "same-file@1.0.6"), without=("same-file/examples",))
EDITS_IN_A_SESSION = 200
_MOST_SHOWN = 10


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.incremental", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the workspace, outside the repository; filled as needed")
    seeds = f"of sessions with {EDITS_IN_A_SESSION} edits each (default: 0 to 9)"
    parser.add_argument("--seeds", nargs="+", type=int, default=range(10), help=seeds)
    args = parser.parse_args()
    original = assemble(args.folder, "walkdir", WORKSPACE)
    folder, outcomes = original.parent / "incremental" / _code_version(), []
    for seed in args.seeds:
        record = folder / f"{seed}.json"
        if not record.exists():
            outcome = run_session(original, folder / "workspace", seed, EDITS_IN_A_SESSION)
            if outcome.differences:
                print(f"Seed {seed} differs after {len(outcome.edits)} edits, in {folder / 'workspace'}:")
                print(*outcome.differences[:_MOST_SHOWN], sep="\n")
                return 1
            record.write_bytes(msgspec.json.encode(outcome))
        outcomes.append(msgspec.json.decode(record.read_bytes(), type=Outcome))
        print(f"Seed {seed}: equal", file=sys.stderr)
    kinds = Counter(kind for outcome in outcomes for kind in outcome.edits)
    saves, broken, compared = map(sum, zip(*((o.saves, o.broken, o.comparisons) for o in outcomes), strict=True))
    print(f"{kinds.total():,} edits in {saves - broken:,} saves, and {broken:,} saves that did not compile.")
    print(f"All {compared:,} comparisons with a clean index were equal.")
    print(", ".join(f"{kind.replace('_', ' ')}: {count}" for kind, count in kinds.most_common()))
    return 0


def _code_version() -> str:
    folders = [Path(__file__).parent, *(Path(package.__path__[0]) for package in (mimir_wrapper, mimir_graph))]
    return xxhash.xxh3_64_hexdigest(
        b"".join(path.read_bytes() for top in folders for path in sorted(top.rglob("*.py")))
    )


if __name__ == "__main__":
    sys.exit(main())
