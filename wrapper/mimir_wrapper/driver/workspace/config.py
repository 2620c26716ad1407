"""The few of cargo's settings that we must know without asking cargo.

Stable cargo has no command that prints its configuration, and stored facts must be found where there is no cargo. So
this follows cargo's rules: `--config` wins over the environment, the environment over files, a nearer file over a
farther one, and a file over those that it includes.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mimir_wrapper.driver.workspace.discovery import parse_toml, read_toml, setting
from mimir_wrapper.driver.workspace.options import Options

_SHORT_VARIABLES = {
    "target-dir": "CARGO_TARGET_DIR",
    "rustc": "RUSTC",
    "rustc-wrapper": "RUSTC_WRAPPER",
    "rustc-workspace-wrapper": "RUSTC_WORKSPACE_WRAPPER",
}


class Layer(NamedTuple):
    document: object
    base: Path  # what its paths are relative to


class Config:
    """Cargo's environment and configuration, as they are now."""

    def __init__(self, root: Path, options: Options) -> None:
        self.root, self.options = root, options
        self.env = options.environment()
        self.included: list[Path] = []  # the files that `include` or `--config` names
        self.unread: list[Path] = []  # those of `files` that exist, and are not TOML to us
        self._given = [layer for value in reversed(options.values_of("--config")) for layer in self._argument(value)]
        folders = [parent / ".cargo" for parent in (root, *root.parents)]
        folders.append(root / self.env.get("CARGO_HOME", Path.home() / ".cargo"))
        # Of the two names in one folder, cargo reads only the first that exists.
        pairs = [(folder / "config", folder / "config.toml") for folder in folders]
        found = [old if os.access(old, os.F_OK) else new for old, new in pairs]
        self._found = [layer for path in found for layer in self._file(path, ())]
        self.files = [*(path for pair in pairs for path in pair), *self.included]  # whether or not they exist

    @property
    def documents(self) -> list[object]:
        """The strongest first."""
        return [layer.document for layer in (*self._given, *self._found)]

    def target_dir(self) -> Path:
        if self.options.target_dir:
            return (self.root / Path(self.options.target_dir).expanduser()).resolve()
        value, base = self._build("target-dir")
        return (base / (value or "target")).resolve()

    def program(self, key: str) -> str:
        """`build.rustc` or a wrapper: a path, a name to look for on PATH, or nothing."""
        value, base = self._build(key)
        return str(base / value) if "/" in value else value

    def _build(self, key: str) -> tuple[str, Path]:
        """A value of the `[build]` table, and the folder that it is relative to."""

        def variable(name: str) -> Layer:
            return Layer({"build": {key: self.env.get(name)}}, self.root)

        long = variable(f"CARGO_BUILD_{key.upper().replace('-', '_')}")
        for document, base in (variable(_SHORT_VARIABLES[key]), *self._given, long, *self._found):
            if isinstance(value := setting(document, "build", key), str):
                return value, base
        return "", self.root

    def _argument(self, value: str) -> Iterator[Layer]:
        """`--config` takes a file, or a line of TOML."""
        if os.access(path := self.root / value, os.F_OK):
            self.included.append(Path(os.path.normpath(path)))
            return self._file(path, ())
        return self._with_includes(Layer(parse_toml(value), self.root), self.root, ())

    def _file(self, path: Path, including: tuple[str, ...]) -> Iterator[Layer]:
        real = os.path.realpath(path)
        if real in including or not os.access(real, os.F_OK):  # cargo reports a cycle or a missing file
            return
        document = read_toml(path)
        if document is None:
            self.unread.append(path)
        yield from self._with_includes(Layer(document, path.parent.parent), path.parent, (*including, real))

    def _with_includes(self, layer: Layer, folder: Path, including: tuple[str, ...]) -> Iterator[Layer]:
        yield layer
        entries = setting(layer.document, "include")
        for entry in reversed(entries if isinstance(entries, list) else [entries]):
            if isinstance(name := setting(entry, "path") or entry, str):
                self.included.append(Path(os.path.normpath(folder / name)))
                yield from self._file(folder / name, including)
