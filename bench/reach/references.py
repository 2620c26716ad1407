"""What each function of a built workspace can refer to, by the unoptimised LLVM IR of its programs and tests.

There each generic function has a copy for each instance. A function can run only what its copies name: callees,
function pointers, and all of each vtable. So this is an upper bound that owes nothing to Mímir.
"""

import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from mimir_wrapper.traversal import reachable

Line = tuple[str, int]  # a file under the workspace's root, and a line from 0
_FLAGS = "--emit=llvm-ir -Cno-prepopulate-passes -Ccodegen-units=1 -Cdebuginfo=1 -Csymbol-mangling-version=v0"
_GLOBAL = re.compile(r'@(?:"[^"]*"|[-\w.$]+)')
_ITEM = re.compile(r"^(define .*\n(?:.+\n|\n(?!\n|[@;!]))*?\}$|@.*)", re.MULTILINE)
_DEBUG_ID = re.compile(r"!dbg (!\d+) \{")
_FUNCTION = re.compile(r'^(!\d+) = distinct !DISubprogram\(name: "(\w+).*?file: (!\d+), line: (\d+)', re.MULTILINE)
_FILE = re.compile(r'^(!\d+) = !DIFile\(filename: "(.*?)", directory: "(.*?)"', re.MULTILINE)


class References:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._names: dict[str, set[str]] = defaultdict(set)
        self._written: dict[str, tuple[Line, str]] = {}  # by symbol: where its function is, and its name
        self._copies: dict[Line, list[str]] = defaultdict(list)
        for module in _built(root):
            self._read(module)

    def is_built(self, line: Line) -> bool:
        return line in self._copies

    def reach(self, line: Line) -> set[tuple[Line, str]]:
        symbols = reachable(self._copies[line], lambda symbol: self._names.get(symbol, ()))
        return {self._written[symbol] for symbol in symbols if symbol in self._written}

    def _read(self, module: Path) -> None:
        text = module.read_text(errors="replace")
        files = {number: Path(os.path.normpath(Path(folder, name))) for number, name, folder in _FILE.findall(text)}
        functions = {number: (files[file], int(line) - 1, name) for number, name, file, line in _FUNCTION.findall(text)}
        items = [(item.partition("\n")[0], _GLOBAL.findall(item)) for item in _ITEM.findall(text)]
        local = {names[0] for header, names in items if {"private", "internal"} & set(header.split(" ", 3)[:3])}
        for header, names in items:
            symbol, *named = (f"{module.name}{name}" if name in local else name for name in names)
            self._names[symbol].update(named)
            debug = _DEBUG_ID.search(header)
            if debug and debug[1] in functions and (found := functions[debug[1]])[0].is_relative_to(self._root):
                line = str(found[0].relative_to(self._root)), found[1]
                self._written[symbol] = line, found[2]
                self._copies[line].append(symbol)


def _built(root: Path) -> list[Path]:
    """With `--target`, the flags stay away from build scripts and proc macros."""
    host = subprocess.check_output(["rustc", "--print=host-tuple"], cwd=root, text=True).strip()
    folder = root / "target/reach"
    env = os.environ | {"RUSTFLAGS": f"{_FLAGS} --cap-lints=allow", "CARGO_INCREMENTAL": "0"}
    command = ["cargo", "build", "--quiet", "--workspace", "--bins", "--tests", "--target", host]
    subprocess.run([*command, "--target-dir", str(folder)], cwd=root, env=env, check=True)
    return sorted((folder / host).rglob("*.ll"))
