"""The compiles that went into an artifact, from the records that lie beside their outputs."""

import filecmp
import os
import re
import tempfile
from functools import cached_property
from pathlib import Path

from mimir_wrapper.binary.linking import Linked
from mimir_wrapper.binary.mangled import definition_of
from mimir_wrapper.binary.objects import Unreadable
from mimir_wrapper.binary.recorder import MANGLING, RECORD
from mimir_wrapper.compiler.items import parse_items
from mimir_wrapper.compiler.passes import Compile
from mimir_wrapper.compiler.tokens import Tokens
from mimir_wrapper.driver import complaints, disk
from mimir_wrapper.driver.processes import capture
from mimir_wrapper.driver.workspace.project import Project
from mimir_wrapper.extract.collect.definitions import Def, Definitions
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.decls import Crate
from mimir_wrapper.spool import Invocation


class BuiltUnit:
    def __init__(self, invocation: Invocation, project: Project, env: dict[str, str]) -> None:
        self.compile = Compile(invocation, env)
        self.crate = self.compile.value("--crate-name")
        folder, root = invocation.env.get("CARGO_MANIFEST_DIR"), os.path.normpath(self.compile.root_file)
        is_example = self.compile.value("--out-dir").endswith("/examples")
        targets = [
            ((target.kind == "example") != is_example, package.name, target.kind)
            for package in project.packages
            for target in (package.targets if package.folder == folder else ())
            if target.crate == self.crate and os.path.normpath(target.src_path) == root
        ]
        self.is_editable = bool(targets) or not self.compile.values("--cap-lints")  # cargo caps what it downloads
        self.prefix = ""  # of its monikers; empty outside the workspace
        if targets:
            _, package, kind = min(targets)
            self.prefix = moniker.root(package, self.compile.env["CARGO_PKG_VERSION"], kind, self.crate)

    @cached_property
    def crate_id(self) -> int:
        """What its symbols call it. Crates with one name, metadata and kind get the same, so an empty one is asked."""
        is_program = "--test" in self.compile.invocation.argv or "bin" in self.compile.values("--crate-type")
        metadata = [f"-C{value}" for value in self.compile.values("-C") if value.startswith("metadata=")]
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "empty.rs")
            source.write_text("pub fn main() {}")
            kind = f"--crate-type={'bin' if is_program else 'lib'}"
            flags = (f"--crate-name={self.crate}", kind, *metadata, MANGLING, "-Clink-dead-code")
            code = self._ask(str(source), *flags, "--emit=llvm-ir=-", "--out-dir", scratch)
        for path in map(definition_of, re.findall(r"@(_RNvC\w+4main)\(", code)):
            if path:
                return path.crate_id
        raise Unreadable(f"rustc did not tell the id of the crate {self.crate}")

    @cached_property
    def defs(self) -> list[Def]:
        """Its own, not those of the checked unit: another profile or other features number the impls differently."""
        expansion = self.compile.expanded(identified=True).text
        if not expansion:
            raise Unreadable(f"the crate {self.crate} has changed since it was built")
        tokens = Tokens.of_expansion(expansion)
        crate = Crate(name=self.crate, prefix=self.prefix, edition=0, local=True)
        return [
            entry.definition for entry in Definitions(tokens, parse_items(tokens, inside_functions=True), crate).entries
        ]

    @cached_property
    def cfg(self) -> frozenset[str]:
        return frozenset(self._ask(*self.compile.invocation.argv[1:], "--print=cfg").split("\n"))

    def _ask(self, *arguments: str) -> str:
        env = {name: value for name, value in self.compile.env.items() if not name.endswith("MAKEFLAGS")}
        command = [self.compile.invocation.argv[0], *arguments]
        answer = capture(command, self.compile.cwd, env, lambda: False)
        if answer.returncode:
            raise Unreadable(f"rustc failed on a question about {self.crate}: {complaints.summary(answer.stderr)}")
        return answer.stdout


class BuiltUnits:
    def __init__(self, folder: Path, project: Project, env: dict[str, str]) -> None:
        self._project, self._env = project, env
        self._records = [
            Path(top, name) for top, _, names in os.walk(folder) for name in names if name.endswith(RECORD)
        ]
        self._units: dict[Path, BuiltUnit] = {}

    def within(self, artifact: Linked) -> list[BuiltUnit]:
        """Its own unit, and all below that. Proc macros run in the compiler, and are not among them."""
        records = [self._record_of(artifact)]
        for record in records:
            for path in self._unit(record).compile.externs().values():
                below = path.with_name(path.stem.removeprefix("lib") + RECORD)
                if below not in records and "proc-macro" not in self._unit(below).compile.values("--crate-type"):
                    records.append(below)
        return [self._unit(record) for record in records]

    def _record_of(self, artifact: Linked) -> Path:
        """Cargo names only the copy that it makes of the compiler's output."""
        for record in self._records:
            stem = record.name.removesuffix(RECORD)
            if stem.partition("-")[0] == artifact.crate:
                outputs = (record.with_name(f"{lib}{stem}{artifact.path.suffix}") for lib in ("", "lib"))
                if any(path.is_file() and filecmp.cmp(path, artifact.path) for path in outputs):
                    return record
        raise Unreadable("its compile left no record; make sure that nothing overrides RUSTC_WRAPPER")

    def _unit(self, record: Path) -> BuiltUnit:
        if record not in self._units:
            if (invocation := disk.load(record, Invocation)) is None:
                raise Unreadable(f"{record} is lost; delete its folder and build again")
            self._units[record] = BuiltUnit(invocation, self._project, self._env)
        return self._units[record]
