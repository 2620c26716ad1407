"""Fuzz the parsers of MIR, types and items: `python -m bench.fuzz`.

Exits with 1 after a crash, a hang or a wrong callee.
"""

import argparse
import sys
from pathlib import Path

from bench.fuzz.run import Finding, findings
from bench.fuzz.seeds import SEED, seeds_of
from bench.fuzz.targets import TARGETS
from bench.markdown import table
from mimir_wrapper.driver.workers.worker import MOST_FRAMES


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.fuzz", description=__doc__)
    parser.add_argument("roots", nargs="*", type=Path, default=[SEED], help="the root files of crates to start from")
    parser.add_argument("-t", "--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--cases", type=int, default=10_000, help="for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="a folder for the shortest input of each finding")
    args = parser.parse_args()

    sys.setrecursionlimit(MOST_FRAMES)
    seeds, rows, is_clean = seeds_of(args.roots), [], True
    for target in args.targets:
        found = sorted(findings(target, seeds, args.seed, args.cases), key=lambda each: -len(each.text))
        shortest: dict[str, Finding] = {finding.what.partition(": ")[0]: finding for finding in found}
        for finding in shortest.values():
            print(f"{target} {finding.number}: {finding.what}", flush=True)
            if args.out:
                args.out.mkdir(parents=True, exist_ok=True)
                (args.out / f"{target}-{finding.number}").write_text(finding.text, encoding="utf-8")
        rows.append([target, f"{args.cases:,}", f"{len(found):,}"])
        is_clean &= not found
    print(table(["Target", "Cases", "Failed"], rows))
    return 0 if is_clean else 1


if __name__ == "__main__":
    sys.exit(main())
