"""`dead` against rustc's `dead_code` lint. Published crates have few warnings, so bodies are emptied to make more."""

import json
import random
import subprocess
from collections import Counter
from typing import NamedTuple

from bench.questions.scratch import Edit, Scratch
from mimir_graph.queries.dead import Unused, dead
from mimir_graph.results import Answer
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.compiler.source import SourceFile

Place = tuple[str, int, int]


class Compared(NamedTuple):
    warned: int
    held: Counter[str]  # of those, by the reason
    missing: list[str]


def empty_bodies(scratch: Scratch, files: list[str], share: float, seed: int) -> None:
    chance, edits = random.Random(seed), []
    for name in files:
        file = SourceFile(name, scratch.text(name))
        for item in file.walk():
            is_outermost = all(each.kind in ("mod", "impl", "trait") for each in file.items_at(item.keyword)[:-1])
            is_plain = item.kind == "fn" and item.body and "impl" not in file.words[item.keyword : item.body]
            if item.body and is_outermost and is_plain and chance.random() < share:
                edits.append(Edit(name, file.tokens.starts[item.body] + 1, file.tokens.starts[item.end], "loop {}"))
    scratch.apply(edits)


def compare(scratch: Scratch, snapshot: Snapshot) -> Compared:
    command = ["cargo", "check", "--workspace", "--all-targets", "--message-format=json", "--target-dir=target/lint"]
    flags = ["--config", 'build.rustflags=["--cap-lints=warn"]']
    said = subprocess.run([*command, *flags], cwd=scratch.root, capture_output=True, text=True, check=True).stdout
    messages = [each["message"] for each in map(json.loads, said.splitlines()) if each["reason"] == "compiler-message"]
    warned = {
        (span["file_name"], span["line_start"] - 1, span["column_start"] - 1): message["message"]
        for message in messages
        if (message["code"] or {}).get("code") == "dead_code"
        for span in message["spans"]
        if span["is_primary"]
    }
    result = dead(snapshot)
    listed, held = _places(result.found), _places(result.held)
    others = sorted(warned.keys() - listed.keys())
    missing = [f"{place[0]}:{place[1] + 1}: {warned[place]}" for place in others if place not in held]
    return Compared(len(warned), Counter(held[place] for place in others if place in held), missing)


def _places(found: Answer[Unused]) -> dict[Place, str]:
    """An item is warned of at its name, and a field of a tuple at its start."""
    spans = ((span, item.reason) for item in found.items for span in (item.symbol.name_span, item.symbol.span) if span)
    return {(span.file, *span[2:4]): reason for span, reason in spans}
