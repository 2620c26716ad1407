"""Which cargo and compiler a workspace uses, and whether that may have changed."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

import msgspec

from mimir_wrapper.driver import complaints, disk
from mimir_wrapper.driver.processes import capture
from mimir_wrapper.driver.report import SetupError
from mimir_wrapper.driver.workspace.config import Config

OLDEST = (1, 85)
TOOLCHAIN_FILES = ("rust-toolchain", "rust-toolchain.toml")


class Toolchain(msgspec.Struct, frozen=True):
    version: str  # `1.95.0`, `1.97.0-nightly`
    host: str
    sysroot: str
    description: str  # all of `rustc -vV`
    signature: str  # of whatever chose this compiler


def find_cargo(config: Config) -> str:
    if cargo := shutil.which("cargo", path=config.env.get("PATH")):
        return str(Path(cargo).absolute())
    raise SetupError("cargo is not on PATH; install Rust 1.85 or later from https://rustup.rs, or add cargo to PATH.")


def current_toolchain(config: Config, known: Toolchain | None, cancelled: Callable[[], bool]) -> Toolchain:
    find_cargo(config)
    name = config.program("rustc") or "rustc"
    rustc = shutil.which(name, path=config.env.get("PATH"))
    if not rustc:
        raise SetupError(f"The compiler `{name}` was not found; install Rust 1.85 or later, or add it to PATH.")
    if known and known.signature == _signature(config, rustc, known.sysroot):
        return known

    def ask(*arguments: str) -> str:
        answer = capture([rustc, *arguments], config.root, config.env, cancelled)
        if answer.returncode:
            raise SetupError(
                f"rustc does not run in {config.root}: {complaints.summary(answer.stderr)}.", answer.stderr
            )
        return answer.stdout.strip()

    description = ask("-vV")
    release = re.search(r"^rustc ((\d+)\.(\d+)\S*)", description, re.MULTILINE)
    if not release:
        raise SetupError(f"`{rustc} -vV` names no version of rustc; check PATH and RUSTC.", description)
    if (int(release[2]), int(release[3])) < OLDEST:
        raise SetupError(
            f"Mímir needs Rust 1.85 or later, but this workspace uses rustc {release[1]}; "
            "run `rustup update`, or name a newer toolchain in rust-toolchain.toml."
        )
    host = description.partition("host: ")[2].partition("\n")[0]
    sysroot = ask("--print", "sysroot")
    return Toolchain(release[1], host, sysroot, description, _signature(config, rustc, sysroot))


def _signature(config: Config, rustc: str, sysroot: str) -> str:
    overrides = [f"{parent}/{name}" for parent in (config.root, *config.root.parents) for name in TOOLCHAIN_FILES]
    rustup = Path(config.env.get("RUSTUP_HOME", Path.home() / ".rustup"))
    files: list[str | Path] = [rustc, f"{sysroot}/bin/rustc", rustup / "settings.toml", *overrides]
    return disk.digest(config.env.get("RUSTUP_TOOLCHAIN"), disk.signature(files))
