"""The few of cargo's settings that we must know before, or instead of, asking cargo."""

from pathlib import Path

from mimir_wrapper.driver.workspace.discovery import read_toml, setting
from mimir_wrapper.driver.workspace.options import Options

_SHORT_VARIABLES = {
    "target-dir": "CARGO_TARGET_DIR",
    "rustc": "RUSTC",
    "rustc-wrapper": "RUSTC_WRAPPER",
    "rustc-workspace-wrapper": "RUSTC_WORKSPACE_WRAPPER",
}


class Config:
    """Cargo's environment and configuration files, as they are now."""

    def __init__(self, root: Path, options: Options) -> None:
        self.root, self.options = root, options
        self.env = options.environment()
        folders = [parent / ".cargo" for parent in (root, *root.parents)]
        folders.append(root / self.env.get("CARGO_HOME", Path.home() / ".cargo"))
        # Strongest first, whether or not they exist.
        self.files = [folder / name for folder in folders for name in ("config", "config.toml")]
        self._documents = [(path, document) for path in self.files if (document := read_toml(path))]

    def target_dir(self) -> Path:
        if self.options.target_dir:
            return (self.root / Path(self.options.target_dir).expanduser()).resolve()
        value, base = self._build("target-dir")
        return (base / (value or "target")).resolve()

    def has_build_dir(self) -> bool:
        return bool(self._build("build-dir")[0])

    def program(self, key: str) -> str:
        """`build.rustc` or a wrapper: a path, a name to look for on PATH, or nothing."""
        value, base = self._build(key)
        return str(base / value) if "/" in value else value

    def _build(self, key: str) -> tuple[str, Path]:
        """A value of the `[build]` table, and the folder that it is relative to."""
        for name in (_SHORT_VARIABLES.get(key, ""), f"CARGO_BUILD_{key.upper().replace('-', '_')}"):
            if name in self.env:
                return self.env[name], self.root
        for path, document in self._documents:
            if isinstance(value := setting(document, "build", key), str):
                return value, path.parent.parent
        return "", self.root
