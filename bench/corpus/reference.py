"""A published crate as a workspace, and what plain `cargo check` says of it.

Most dev-dependencies are left out, for the time that they take, and so is each target that then fails to compile.
Attributes that silence the `dead_code` lint are made to name another, so that there is dead code to find.
"""

import json
import re
import shutil
import subprocess
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from bench.assemble import download
from bench.corpus.crates import Crate

_LINT = "dead_code"
_TARGET_FOLDERS = ("benches", "examples", "tests")
_ALLOW = re.compile(rb"\b(?:allow|expect)\([^()]*\)")
_SILENCERS = re.compile(rb"\b(?:dead_code|unused|warnings)\b")
_DEV_DEPENDENCY = re.compile(r"\[(?:.*\.)?dev-dependencies\.([\w-]+)")
_FEATURE_OF_DEPENDENCY = re.compile(r'(?:(?<=\[)|(?<=    ))"([\w-]+)/[\w-]+",?')

Message = dict[str, Any]


class Reference(msgspec.Struct):
    edition: str
    units: list[str]  # as `unit_key` names them
    dead: list[str]  # `file:line:column` of each item that `dead_code` names in some unit
    dead_names: list[str]  # of those items. The lint does not name what lies inside them


def unit_key(kind: str, target: str, harness: bool) -> str:
    if kind in ("custom-build", "build-script"):
        return "build script"
    is_library = kind not in ("bin", "test", "example", "bench")
    return ("lib" if is_library else f"{kind} {target}") + " tests" * (harness and (is_library or kind == "bin"))


def reference(folder: Path, crate: Crate) -> Reference:
    """Makes the workspace `folder / crate.name`, unless it is there."""
    root, kept = folder / crate.name, folder / f"{crate.name}.reference.json"
    if not kept.exists():
        _unpack(crate, root)
        messages = _check(root, crate)
        if failed := {m["target"]["src_path"] for m in _diagnostics(messages) if m["message"]["level"] == "error"}:
            _leave_out(root, {Path(path) for path in failed})
            messages = _check(root, crate)
        if not (messages and messages[-1].get("success")):
            raise ChildProcessError(f"cargo cannot check {root}")
        kept.write_bytes(msgspec.json.encode(_reference(root, messages)))
    return msgspec.json.decode(kept.read_bytes(), type=Reference)


def _unpack(crate: Crate, root: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    skipped = shutil.ignore_patterns("Cargo.toml.orig", ".cargo*", "rust-toolchain*")
    shutil.copytree(download(crate.name, crate.version, root.parent), root, ignore=skipped, copy_function=shutil.copy)
    for path in root.rglob("*.rs"):
        path.write_bytes(_ALLOW.sub(lambda found: _SILENCERS.sub(b"unused_parens", found[0]), path.read_bytes()))
    for pattern in ("*.rs", "*/main.rs"):
        wanted = {path for name in crate.tests for path in root.glob(f"tests/{pattern.replace('*', name)}")}
        for path in {path for name in _TARGET_FOLDERS for path in root.glob(f"{name}/{pattern}")} - wanted:
            path.unlink()
    tables = [
        table
        for table in _tables(root)
        if not table.startswith(("[[bench]]", "[[example]]", "[workspace", "[lints", "[profile"))
        and not ((dev := _DEV_DEPENDENCY.match(table)) and dev[1] not in crate.dev)
    ]
    kept = set(re.findall(r"(?m)^\[.*dependencies\.([\w-]+)", "".join(tables)))
    # A feature may not name a dependency that is gone.
    text = _FEATURE_OF_DEPENDENCY.sub(lambda found: found[0] if found[1] in kept else "", "".join(tables))
    # Build scripts and proc macros compile faster without debug information.
    (root / "Cargo.toml").write_text(text + "\n[workspace]\n\n[profile.dev]\ndebug = false\n")


def _leave_out(root: Path, failed: set[Path]) -> None:
    """Tests are deleted, and a library is no longer compiled as a test."""
    tests = {path for path in failed if path.is_relative_to(root / "tests")}
    for path in tests:
        path.unlink()
    tables = _tables(root)
    if failed - tests:
        library = next((table for table in tables if table.startswith("[lib]")), "[lib]\n")
        untested = re.sub(r"(?m)^(test|bench) = .*\n", "", library) + "test = false\nbench = false\n"
        tables = [*(table for table in tables if table != library), untested]
    (root / "Cargo.toml").write_text("".join(tables))


def _tables(root: Path) -> list[str]:
    """Those of the manifest, but for the tests whose files are gone."""
    tables = []
    for table in re.split(r"(?m)^(?=\[)", (root / "Cargo.toml").read_text()):
        header, _, body = table.partition("\n")
        test = tomllib.loads(body) if header == "[[test]]" else None
        if not test or (root / test.get("path", f"tests/{test['name']}.rs")).exists():
            tables.append(table)
    return tables


def _check(root: Path, crate: Crate) -> list[Message]:
    command = ["cargo", "check", "--all-targets", "--keep-going", "--message-format=json", "--quiet"]
    command += [f"--features={crate.features}", f"--target-dir={root.parent / 'target'}"]
    command += ["--config", 'build.rustflags=["--cap-lints=warn"]', "--config", "build.incremental=false"]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    if not result.stdout:
        raise ChildProcessError(result.stderr)
    return [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]


def _diagnostics(messages: list[Message]) -> Iterator[Message]:
    return (message for message in messages if message["reason"] == "compiler-message")


def _reference(root: Path, messages: list[Message]) -> Reference:
    own = [message for message in messages if message.get("manifest_path") == str(root / "Cargo.toml")]
    built = [message for message in own if message["reason"] == "compiler-artifact"]
    units = {unit_key(m["target"]["kind"][0], m["target"]["name"], m["profile"]["test"]) for m in built}
    lints = [said for message in _diagnostics(own) if ((said := message["message"])["code"] or {}).get("code") == _LINT]
    spans = [span for said in lints for span in said["spans"] if span["is_primary"]]
    dead = {f"{span['file_name']}:{span['line_start']}:{span['column_start']}" for span in spans}
    names = {name for said in lints for name in re.findall(r"`(\w+)`", said["message"])}
    return Reference(built[0]["target"]["edition"], sorted(units), sorted(dead), sorted(names))
