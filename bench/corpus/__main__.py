"""Index much-used published crates, and check `dead` against rustc's lint: `python -m bench.corpus FOLDER`.

Exits with 1 after a crash, a hang or a lost unit, or if 0.01% of the callees are unresolved.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from bench.corpus.crates import CRATES
from bench.corpus.reference import reference
from bench.corpus.trial import LOSSES, Limits, Trial, run_trial
from bench.markdown import table

MOST_UNRESOLVED = 0.0001
_EXAMPLES = 5  # of each kind, for each crate


def main() -> int:
    args = _arguments()
    folder = args.folder.resolve() / "corpus"
    folder.mkdir(parents=True, exist_ok=True)
    limits = Limits(args.index_seconds, args.graph_seconds, args.gigabytes << 30)
    trials = []
    for name in args.crates:
        kept = folder / f"{name}.trial.json"
        trial = msgspec.json.decode(kept.read_bytes(), type=Trial) if args.keep != "none" and kept.exists() else None
        if trial is None or (args.keep == "clean" and not trial.is_clean):
            try:
                trial = run_trial(folder / name, CRATES[name], reference(folder, CRATES[name]), limits)
            except ChildProcessError as error:
                print(f"{name}: cannot be prepared: {error}", flush=True)
                continue
            kept.write_bytes(msgspec.json.encode(trial))
        print(f"{name}: {trial.units} units, {trial.bodies} bodies", *_findings(trial), sep="\n  ", flush=True)
        trials.append(trial)
    print("", table(["", "Corpus"], _figures(trials)), sep="\n")
    unresolved = sum(len(trial.losses.get("unresolved_callees", ())) for trial in trials)
    is_whole = len(trials) == len(args.crates) and not any(t.crashes or t.hangs or t.lost_units for t in trials)
    return 0 if is_whole and unresolved <= MOST_UNRESOLVED * sum(trial.callees for trial in trials) else 1


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.corpus", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the crates, outside the repository; filled as needed")
    parser.add_argument("-c", "--crates", nargs="+", choices=CRATES, default=list(CRATES), metavar="CRATE")
    parser.add_argument("--keep", choices=["none", "clean", "all"], default="none", help="of the earlier results")
    parser.add_argument("--index-seconds", type=int, default=300, help="of CPU time, for each process")
    parser.add_argument("--graph-seconds", type=int, default=120, help="of CPU time, for `mimir dead`")
    parser.add_argument("--gigabytes", type=int, default=8, help="of address space, for each process")
    return parser.parse_args()


def _findings(trial: Trial) -> Iterator[str]:
    kinds = {"crash": trial.crashes, "hang": trial.hangs, "lost unit": trial.lost_units, **trial.losses}
    kinds |= {"dead for Mímir alone": trial.dead_only_ours, "dead for rustc alone": trial.dead_only_rustc}
    for kind, lines in kinds.items():
        yield from (f"{kind} (of {len(lines)}): {line[:1200]}" for line in list(dict.fromkeys(lines))[:_EXAMPLES])


def _figures(trials: list[Trial]) -> Iterator[tuple[str, str]]:
    editions = sorted(Counter(trial.edition for trial in trials).items())
    counts = {
        "Crates": len(trials),
        **{f"… of edition {edition}": count for edition, count in editions},
        "Units": sum(trial.units for trial in trials),
        "Bodies": sum(trial.bodies for trial in trials),
        "Callees in the workspace": sum(trial.callees for trial in trials),
        "Crashes": sum(len(trial.crashes) for trial in trials),
        "Hangs": sum(len(trial.hangs) for trial in trials),
        "Units that cargo compiles and Mímir does not": sum(len(trial.lost_units) for trial in trials),
        **{loss.replace("_", " ").capitalize(): sum(len(t.losses.get(loss, ())) for t in trials) for loss in LOSSES},
        "Dead for both `mimir dead` and `dead_code`": sum(trial.dead_in_both for trial in trials),
        "… for `mimir dead` alone": sum(len(trial.dead_only_ours) for trial in trials),
        "… for `dead_code` alone": sum(len(trial.dead_only_rustc) for trial in trials),
        "Held back by `mimir dead`": sum(trial.held_back for trial in trials),
    }
    return ((title, f"{count:,}") for title, count in counts.items())


if __name__ == "__main__":
    sys.exit(main())
