"""The members and targets of a workspace, asked of cargo only when the answer may have changed."""

import glob
import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from mimir_wrapper.driver import complaints, disk
from mimir_wrapper.driver.processes import capture
from mimir_wrapper.driver.report import SetupError
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.driver.workspace.discovery import MANIFEST, listed, read_toml
from mimir_wrapper.driver.workspace.toolchain import find_cargo
from mimir_wrapper.facts.members import Member

TARGET_FOLDERS = ("src/bin", "tests", "examples", "benches")  # where cargo finds targets by itself
_KINDS = {"custom-build": "build-script"} | {kind: kind for kind in ("proc-macro", "bin", "test", "example", "bench")}


class Target(msgspec.Struct, frozen=True):
    name: str
    cargo_kinds: list[str] = msgspec.field(name="kind")
    src_path: str
    required_features: list[str] = msgspec.field(name="required-features", default_factory=list)
    test: bool = True
    doctest: bool = False

    @property
    def kind(self) -> str:
        return _KINDS.get(self.cargo_kinds[0], "lib")

    @property
    def crate(self) -> str:
        return self.name.replace("-", "_")


class Dependency(msgspec.Struct, frozen=True):
    name: str  # of its package
    rename: str | None
    kind: str | None  # `dev` or `build`
    target: str | None  # the platforms that have it
    features: list[str]
    uses_default_features: bool
    path: str | None = None

    @property
    def all_features(self) -> list[str]:
        return [*self.features, "default"] if self.uses_default_features else self.features


class Package(msgspec.Struct, frozen=True):
    name: str
    manifest_path: str
    targets: list[Target]
    dependencies: list[Dependency]
    features: dict[str, list[str]]
    publish: list[str] | None = None  # the registries that it may go to; None for any
    description: str | None = None

    @property
    def folder(self) -> str:
        return self.manifest_path.rpartition("/")[0]


class Project(msgspec.Struct, frozen=True):
    packages: list[Package]
    workspace_root: str
    signature: str = ""

    def members(self) -> list[Member]:
        """crates.io takes no package without a description."""
        return [
            Member(
                package.name,
                os.path.relpath(package.folder, self.workspace_root),
                (bool(package.description) or None) if package.publish is None else bool(package.publish),
                any(target.doctest for target in package.targets),
                tuple(f"{target.kind} {target.name}" for target in package.targets if not target.test),
            )
            for package in self.packages
        ]


def current_project(config: Config, known: Project | None, cancelled: Callable[[], bool]) -> Project:
    folders = [package.folder for package in known.packages] if known else []
    # Taken before cargo reads the files, so that a change in between is seen by the next run.
    signature = _signature(config, folders)
    if known and known.signature == signature:
        return known
    command = [find_cargo(config), "metadata", "--no-deps", "--format-version=1", "--color=never"]
    answer = capture([*command, *config.options.config_arguments()], config.root, config.env, cancelled)
    if answer.returncode:
        reason = complaints.summary(answer.stderr)
        raise SetupError(f"cargo cannot read the workspace of {config.root / MANIFEST}: {reason}.", answer.stderr)
    if config.unread:
        raise SetupError(f"cargo reads {config.unread[0]}, but Mímir cannot; keep it to TOML 1.1, or update Mímir.")
    project = msgspec.json.decode(answer.stdout, type=Project)
    if not project.packages:
        raise SetupError(f"The workspace of {config.root / MANIFEST} has no members; list some under `members`.")
    if (members := [package.folder for package in project.packages]) != folders:
        signature = _signature(config, members)
    return msgspec.structs.replace(project, signature=signature)


def member_patterns(root: Path) -> list[str]:
    return listed(read_toml(root / MANIFEST), "members")


def _signature(config: Config, folders: list[str]) -> str:
    root = config.root
    matches = sorted(name for pattern in member_patterns(root) for name in glob.glob(pattern, root_dir=root))
    owners = [root, *root.parents, *folders, *(f"{root}/{name}" for name in matches)]
    files = disk.signature([*(f"{owner}/{MANIFEST}" for owner in owners), *config.files])
    return disk.digest(files, [_discoverable(folder) for folder in folders])


def _discoverable(package: str) -> list[str]:
    """The files that are targets by their place alone."""
    paths = ["build.rs", "src/lib.rs", "src/main.rs"]
    for folder in TARGET_FOLDERS:
        names = disk.names_in(f"{package}/{folder}")
        paths += [f"{folder}/{name}" if name.endswith(".rs") else f"{folder}/{name}/main.rs" for name in names]
    return [path for path in paths if disk.stat(f"{package}/{path}")]
