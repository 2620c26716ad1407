"""One `cargo build`, in a target directory that neither the user's builds nor the index share."""

import queue
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

import mimir_wrapper
from mimir_wrapper import shim
from mimir_wrapper.binary import recorder
from mimir_wrapper.driver import cargo, complaints, disk
from mimir_wrapper.driver.home import interpreter
from mimir_wrapper.driver.processes import Child, describe_exit
from mimir_wrapper.driver.report import Progress
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.driver.workspace.project import Project, Target
from mimir_wrapper.driver.workspace.toolchain import find_cargo
from mimir_wrapper.facts.build import PRODUCTS

_BUILD = ("--workspace", "--keep-going", "--message-format=json", "--color=never")
_SHARED_LIBRARIES = (".so", ".dylib", ".dll", ".wasm")


class Linked(NamedTuple):
    path: Path
    package: str
    crate: str
    kind: str  # one of PRODUCTS, or example, test or bench


class _Profile(msgspec.Struct):
    test: bool


class _Output(msgspec.Struct):
    manifest_path: str
    target: Target
    profile: _Profile
    filenames: list[str]
    executable: str | None


def link(
    config: Config, project: Project, folder: Path, flags: list[str], emit: Callable[[Progress], None]
) -> tuple[list[Linked], list[str]]:
    kinds = {kind for package in project.packages for target in package.targets for kind in target.cargo_kinds}
    fixed = [*_BUILD, *flags]
    if kinds.isdisjoint(PRODUCTS):
        fixed.append("--all-targets")  # a library is linked into its tests
    command = [find_cargo(config), "build", *fixed]
    command += [argument for argument in config.options.cargo_arguments() if argument not in fixed]
    command += cargo.building_in(folder)
    return artifacts_of(Child(command, config.root, wrapped(config, folder, recorder.__name__)), project, emit)


def artifacts_of(child: Child, project: Project, emit: Callable[[Progress], None]) -> tuple[list[Linked], list[str]]:
    """From a cargo that prints JSON: the members' artifacts, and a sentence for each thing that failed."""
    packages = {package.manifest_path: package.name for package in project.packages}
    linked: list[Linked] = []
    errors: dict[str, str] = {}
    inbox: queue.SimpleQueue[bytes | tuple[int, str]] = queue.SimpleQueue()
    try:
        child.follow(inbox.put, lambda status, stderr: inbox.put((status, stderr)))
        while isinstance(line := inbox.get(), bytes):
            match cargo.parse_message(line):
                case cargo.Artifact(manifest, target, _, fresh):
                    if not fresh:
                        emit(Progress(f"Built {target.name}", 0, 0))
                    if manifest in packages:
                        linked += _linked(msgspec.json.decode(line, type=_Output), packages[manifest])
                case cargo.CompilerMessage(_, target, said) if said.level == "error":
                    errors.setdefault(f"{target.name} ({target.kind})", _reason(said))
    finally:
        child.end()
    status, stderr = line
    failures = [f"{unit} was not built: {reason}." for unit, reason in errors.items()]
    if status and not failures:
        failures.append(f"cargo build {describe_exit(status)}: {complaints.summary(stderr)}.")
    return linked, failures


def wrapped(config: Config, folder: Path, wrapper: str, variables: Mapping[str, str] = {}) -> dict[str, str]:
    """Cargo's environment, with `main` of the module `wrapper` as its RUSTC_WRAPPER."""
    script = [
        "#!/usr/bin/env -S ${MIMIR_PYTHON} -ISXutf8",
        "import sys",
        f"sys.path.append({str(Path(mimir_wrapper.__file__).parents[1])!r})",
        f"from {wrapper} import main",
        "main()\n",
    ]
    disk.store(folder / "recorder", "\n".join(script).encode(errors=sys.getfilesystemencodeerrors()), mode=0o755)
    env = config.env | {
        **variables,
        "MIMIR_PYTHON": interpreter(),
        "RUSTC_WRAPPER": str(folder / "recorder"),
        shim.USER_WRAPPER: config.program("rustc-wrapper"),
    }
    if config.program("rustc-workspace-wrapper"):
        env["RUSTC_WORKSPACE_WRAPPER"] = ""
    env[shim.INHERITED] = " ".join(shim.checksum(name, value) for name, value in env.items())
    return env


def profile_of(arguments: Sequence[str]) -> str:
    words = [word for argument in arguments for word in argument.split("=", 1)]
    if "--profile" in words[:-1]:
        return words[words.index("--profile") + 1]
    return "release" if "--release" in words or "-r" in words else "dev"


def _linked(output: _Output, package: str) -> list[Linked]:
    target = output.target
    if target.kind == "build-script" or (target.kind == "proc-macro" and not output.executable):
        return []
    if output.executable:
        kind = "test" if output.profile.test and target.kind != "bench" else target.kind
        return [Linked(Path(output.executable), package, target.crate, kind)]
    kind = next((kind for kind in target.cargo_kinds if kind in PRODUCTS), target.kind)
    return [
        Linked(Path(name), package, target.crate, kind) for name in output.filenames if name.endswith(_SHARED_LIBRARIES)
    ]


def _reason(said: cargo.Diagnostic) -> str:
    """A failed link says what is missing only in the linker's own output."""
    lines = (line.strip().removeprefix("= note: ") for line in (said.rendered or "").split("\n")[1:])
    causes = [line for line in lines if any(word in line for word in ("undefined ", "cannot find", "unable to find"))]
    is_link = said.message.startswith("linking with")
    return (f"{said.message.partition(':')[0]}: {causes[0][-300:]}" if is_link and causes else str(said)).rstrip(".")
