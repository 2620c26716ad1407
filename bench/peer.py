"""rust-analyzer, from Debian's packages: unpacked, not installed, so the machine's toolchain stays as it is."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.client import Client


def fetch(folder: Path) -> Path:
    """The unpacked packages: the server, its libraries, and std's sources."""
    home = folder.resolve() / "rust-analyzer"
    if not home.exists():
        with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
            runtime = _dependency("rust-web-analyzer", "libstd-rust-web")
            packages = ["rust-web-analyzer", "rust-web-src", runtime, _dependency(runtime, "libllvm")]
            subprocess.run(["apt-get", "download", "-qq", *packages], cwd=scratch, check=True)
            for package in Path(scratch).glob("*.deb"):
                subprocess.run(["dpkg-deb", "-x", package, "unpacked"], cwd=scratch, check=True)
            (Path(scratch) / "unpacked").rename(home)
    return home


def version(home: Path) -> str:
    command = [str(home / "usr/bin/rust-analyzer"), "--version"]
    return subprocess.run(command, env=_environment(home), check=True, capture_output=True, text=True).stdout.strip()


def launcher(home: Path) -> Path:
    """A script that starts it, for an editor to run."""
    script = home / "start"
    words = ["env", *(f"{name}={value}" for name, value in _environment(home).items()), f"{home}/usr/bin/rust-analyzer"]
    script.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    script.chmod(0o755)
    return script


def start(home: Path, root: Path, tests: bool) -> Client:
    """Without `cargo check` on save, which only reports diagnostics and would take the cores from it."""
    options = {"checkOnSave": False, "cfg": {"setTest": tests}}
    env = _environment(home) | {"CARGO_TARGET_DIR": str(root / "target/rust-analyzer")}
    return Client([str(home / "usr/bin/rust-analyzer")], root, env, options)


def require_std(peer: Client) -> None:
    """Without std's sources it cannot infer most types, and would look both faster and worse than it is."""
    found = peer.ask("workspace/symbol", {"query": "BinaryHeap", "searchScope": "workspaceAndDependencies"})
    if not any("/library/alloc/" in symbol["location"]["uri"] for symbol in found):
        raise RuntimeError(f"rust-analyzer has not loaded std's sources: {peer.status}")


def _environment(home: Path) -> dict[str, str]:
    return {
        "LD_LIBRARY_PATH": str(next(home.glob("usr/lib/*-linux-gnu"))),
        "RUST_SRC_PATH": str(next(home.glob("usr/src/rustc-*/library"))),
    }


def _dependency(package: str, prefix: str) -> str:
    listing = subprocess.run(["apt-cache", "depends", package], capture_output=True, text=True, check=False).stdout
    found = re.search(rf"Depends: ({prefix}\S+)", listing)
    if not found:
        raise SystemExit(f"apt does not know {package}. It is in Debian 12: run `apt-get update` there.")
    return found[1]


if __name__ == "__main__":
    print(launcher(fetch(Path(sys.argv[1]))))
