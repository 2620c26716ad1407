"""`python -m bench.binary FOLDER`: how many of a workspace's function symbols are matched, and how many rightly.

The judge is the artifact's debug info, which the binary layer never reads. It needs `llvm-symbolizer`.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from mimir_wrapper.binary.building import build
from mimir_wrapper.facts import binary, files
from mimir_wrapper.facts.build import BUILD_DIR, Artifact
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.indexer import Indexer, Options, Report

Row = dict[str, Any]
BY_PLACE, BY_NAME = "right by file, line and name", "right by name: debug info has no place of its own for it"
WRONG, MISSED = "matched wrongly", "not matched"
_OUT_DIR = re.compile(r".*/build/[^/]+/out/")  # a build script writes its files once for each build
_DEBUG_INFO = {"CARGO_PROFILE_DEV_DEBUG": "2", "CARGO_PROFILE_RELEASE_DEBUG": "2"}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.binary", description=__doc__)
    parser.add_argument("folder", type=Path, help="the root of a Cargo workspace")
    parser.add_argument("--release", action="store_true")
    args = parser.parse_args()
    with Indexer(args.folder, Options(env=_DEBUG_INFO)) as indexer:
        report, started = indexer.run(), time.monotonic()
        made = build(indexer, report, None, release=args.release)
        print(f"Built and joined in {time.monotonic() - started:.1f} s.", *made.failures)
        wrong = 0
        for artifact in made.artifacts:
            verdicts = judge(indexer.root, indexer.dump, report, artifact)
            counts = Counter(verdict for verdict, _ in verdicts)
            share = (counts[BY_PLACE] + counts[BY_NAME]) / max(len(verdicts), 1)
            print(f"\n{artifact.name}: {share:.2%} of the workspace's {len(verdicts)} function symbols")
            for verdict in (BY_PLACE, BY_NAME, WRONG, MISSED):
                print(f"{counts[verdict]:8}  {verdict}")
            for verdict, detail in [pair for pair in verdicts if pair[0] in (WRONG, MISSED)][:30]:
                print(f"{verdict}: {detail}")
            wrong += counts[WRONG]
    return int(bool(wrong or made.failures))


def judge(root: Path, dump: Path, report: Report, artifact: Artifact) -> list[tuple[str, str]]:
    """A symbol is the workspace's if Mímir says so, or if debug info declares it in a file that the index has."""
    tables = (files.read_table(dump, stem, "nodes") for stem in report.stems)
    rows = (row for table in tables for row in table.drop_columns("ty").to_pylist())
    nodes = {row["id"]: row for row in rows if row["defined"] and row["kind"] != NodeKind.MIR_BLOCK}
    sources = {file for unit in report.units for file in unit.sources}
    symbols = [row for row in binary.read_table(dump / BUILD_DIR, artifact).to_pylist() if row["address"] is not None]
    verdicts = []
    for symbol, frame in zip(symbols, _declarations(artifact, symbols), strict=True):
        file = os.path.normpath(root / frame["StartFileName"]).removeprefix(f"{root}/")
        said = f"{symbol['name'][:200]}, which is {frame['FunctionName'][:80]} at {file}:{frame['StartLine']}"
        if symbol["kind"] == NodeKind.MONO_INSTANCE:
            target, function = nodes[symbol["targets"][0]], nodes[symbol["function"]]
            verdict = _verdict(symbol["role"], target, function, frame["FunctionName"], file, frame["StartLine"] - 1)
            verdicts.append((verdict, f"{said}, to {target['id']} at {target['file']}:{target['start_line'] + 1}"))
        elif symbol["origin"] == "local" or file in sources:
            verdicts.append((MISSED, said))
    return verdicts


def _declarations(artifact: Artifact, symbols: list[Row]) -> list[Row]:
    """For each symbol, the function around all that was inlined at its address."""
    command = ["llvm-symbolizer", f"--obj={artifact.path}", "--output-style=JSON", "--functions=short", "--inlines"]
    addresses = "".join(f"{symbol['address']:#x}\n" for symbol in symbols)
    printed = subprocess.run(command, input=addresses, capture_output=True, text=True, check=True).stdout
    return [json.loads(line)["Symbol"][-1] for line in printed.splitlines()]


def _verdict(role: str, target: Row, function: Row, name: str, file: str, line: int) -> str:
    own, _, arguments = name.partition("<")
    is_closure = target["kind"] == NodeKind.CLOSURE
    if role in (binary.Role.DROP, binary.Role.PART) and own != target["name"] and not own.startswith("{"):
        # Glue and shims are declared in core. Their first argument names the type or closure, unless it is a function.
        first = re.sub(r"\{impl#\d+\}::", "", arguments).partition("<")[0].partition(",")[0].rstrip(">")
        is_pointer = re.match(r'(unsafe )?(extern "[^"]*" )?fn\(', first)
        return BY_NAME if is_pointer or function["name"] in first.split("::") else WRONG
    if not (own.startswith("{") if is_closure else own in (target["name"], "{constructor#0}")):
        return WRONG
    same_file = _OUT_DIR.sub("", file) == _OUT_DIR.sub("", target["file"])
    if same_file and target["start_line"] <= line <= target["end_line"]:
        # Where items nest, the line must be that of this one's own beginning.
        return BY_PLACE if target["generated"] or function["template_file"] or line <= target["name_line"] else WRONG
    if (file, line) == (target["template_file"], target["template_line"]):
        return BY_PLACE
    # Debug info can place what a macro made in the macro's definition, and the index has it at the invocation.
    is_made = target["generated"] or function["template_file"] or (is_closure and file.startswith("/"))
    return BY_NAME if is_made else WRONG


if __name__ == "__main__":
    sys.exit(main())
