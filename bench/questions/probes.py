"""Which functions each test and command really runs.

Every function gets a first statement that notes its number in a file, once. Each test then runs alone, so the notes
cover its threads and the programs that it starts.
"""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench.questions.scratch import Edit, Scratch, errors
from mimir_graph.results import Symbol

_PROBE = (
    "{{ extern crate std as s; static ONCE: s::sync::Once = s::sync::Once::new(); ONCE.call_once(|| {{"
    ' if let Some(path) = s::env::var_os("PROBE_FILE") {{'
    " let mut file = s::fs::OpenOptions::new().append(true).open(path).unwrap();"
    ' s::io::Write::write_all(&mut file, b"{} ").unwrap(); }} }}); }}'
)
_TOKEN = re.compile(r"//.*|[(\[\])]|\{(?:(?:\s*//.*)*\s*#!\[.*\])*")  # a brace takes its inner attributes along


class Test(NamedTuple):
    package: str
    target: str
    name: str


class Ran(NamedTuple):
    by_test: dict[Test, set[int]]  # places in the list of functions
    by_commands: set[int]


def probe(root: Path, functions: Sequence[Symbol], commands: Sequence[str]) -> Ran:
    scratch = Scratch(root)
    scratch.apply(filter(None, (_probe(scratch, symbol, number) for number, symbol in enumerate(functions))))
    messages = scratch.messages("build", "--bins", "--tests")
    if failed := errors(messages):
        raise RuntimeError(f"The probes do not compile:\n{failed[0]['rendered']}")

    def run(command: list[str], folder: Path) -> set[int]:
        notes = scratch.root / "target/probes"
        notes.write_text("")
        env = os.environ | {"PROBE_FILE": str(notes), "CARGO_MANIFEST_DIR": str(folder)}
        subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        return set(map(int, notes.read_text().split()))

    ran = Ran({}, set())
    for built in (message for message in messages if message.get("executable")):
        executable, folder, target = built["executable"], Path(built["manifest_path"]).parent, built["target"]["name"]
        if built["profile"]["test"]:
            listing = subprocess.check_output([executable, "--list"], text=True)
            for name in re.findall(r"^(.*): test$", listing, re.MULTILINE):
                ran.by_test[Test(folder.name, target, name)] = run([executable, "--exact", name], folder)
        else:
            for program, *arguments in map(shlex.split, commands):
                ran.by_commands.update(run([executable, *arguments], root) if program == target else ())
    return ran


def _probe(scratch: Scratch, symbol: Symbol, number: int) -> Edit | None:
    """None for a `const fn`, which can hold no probe."""
    assert symbol.span and symbol.name_span
    file, text = symbol.span.file, scratch.text(symbol.span.file)
    name = scratch.offset(file, *symbol.name_span[2:4])
    if re.search(r"\bconst\b", text[text.rfind("\n", 0, name) : name]):
        return None
    depth = 0
    for token in _TOKEN.finditer(text, name):
        if token[0].startswith("{") and not depth:
            return Edit(file, token.end(), token.end(), _PROBE.format(number))
        depth += {"(": 1, "[": 1, ")": -1, "]": -1}.get(token[0], 0)
    return None
