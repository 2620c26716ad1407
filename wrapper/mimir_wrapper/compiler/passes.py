"""Running rustc again on a unit that cargo has compiled, to have it print something else."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from mimir_wrapper.compiler import cyclic
from mimir_wrapper.spool import DUMP_FLAGS, Invocation

_OUTPUT_OPTIONS = ("--emit", "--out-dir", "--error-format", "--json", "--diagnostic-width", "--cap-lints", "-o")
_VALUED = (
    *_OUTPUT_OPTIONS,
    "--crate-name",
    "--crate-type",
    "--edition",
    "--extern",
    "--cfg",
    "--check-cfg",
    "--target",
)
_CODEGEN_WITH_CFG = ("target-", "opt-level", "debug-assertions", "overflow-checks", "panic", "relocation-model")


class Compile:
    """One recorded command line."""

    def __init__(self, invocation: Invocation, env: dict[str, str]) -> None:
        self.invocation = invocation
        self.env = {**env, **invocation.env}
        self.cwd = Path(invocation.cwd)
        self._arguments = list(_pairs(invocation.argv[1:]))

    def values(self, option: str) -> list[str]:
        return [value for name, value in self._arguments if name == option]

    def value(self, option: str, default: str = "") -> str:
        return next(iter(self.values(option)), default)

    @property
    def root_file(self) -> Path:
        return self.cwd / next(name for name, value in self._arguments if name.endswith(".rs") and name[0] != "-")

    @property
    def is_harness(self) -> bool:
        return "--test" in self.invocation.argv or "test" in self.values("--cfg")

    def externs(self) -> dict[str, Path]:
        """The name that the source uses for each dependency, and its compiled file."""
        pairs = (value.partition("=") for value in self.values("--extern"))
        return {name.rpartition(":")[2]: self.cwd / path for name, _, path in pairs if path}

    def dep_info(self) -> Path:
        extra = next(
            (value.partition("=")[2] for value in self.values("-C") if value.startswith("extra-filename=")), ""
        )
        return self.cwd / self.value("--out-dir") / f"{self.value('--crate-name')}{extra}.d"

    def inputs(self) -> list[Path]:
        """Every file that its last compile read as source."""
        try:
            lines = self.dep_info().read_text(encoding="utf-8").split("\n")
        except FileNotFoundError:
            return [self.root_file]
        names = (line[:-1].replace("\\ ", " ") for line in lines if line.endswith(":") and line[0] != "#")
        return list(dict.fromkeys(Path(os.path.normpath(self.cwd / name)) for name in names))

    def expanded(self, *flags: str, identified: bool) -> str | None:
        """The crate after macros and cfg. None if it has a syntax error."""
        result = self._run("-Zunpretty=expanded,identified" if identified else "-Zunpretty=expanded", *flags)
        return result.stdout.decode(errors="replace") if result.stdout else None

    def dump_all(self, folder: Path) -> int:
        """Dump every body, whatever the incremental cache holds, and return rustc's status."""
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            flags = (*DUMP_FLAGS, f"-Zdump-mir-dir={folder}", "--emit=metadata", "--out-dir", scratch)
            result = self._run(*flags)
            if cyclic.is_cycle(result.stderr):
                for path in folder.glob("*.mir"):
                    path.unlink()
                cyclic.block_dumps(self._run(cyclic.HIR_FLAG).stdout.decode(errors="replace"), folder)
                result = self._run(*flags)
            return result.returncode

    def emitted_mir(self) -> str:
        """Every body on one stream, unoptimised but past drop elaboration: for those that no file name can hold."""
        flags = [flag for flag in DUMP_FLAGS if "dump-mir" not in flag]
        return self._run(*flags, "-Zunpretty=mir", "-Zmir-opt-level=0", "-Zinline-mir=no").stdout.decode(
            errors="replace"
        )

    def version(self) -> str:
        return _version(self._compiler, self._query_env, self.cwd)

    def cfg(self) -> frozenset[str]:
        """The options that are on, as rustc prints them: `unix`, `feature="x"`."""
        kept = [
            (name, value)
            for name, value in self._arguments
            if name == "--target"
            or (name, value) == ("--crate-type", "proc-macro")
            or (name == "-C" and value.replace("_", "-").startswith(_CODEGEN_WITH_CFG))
            or name == "-O"
        ]
        flags = tuple(word for pair in kept for word in pair if word)
        options = _target_cfg(self._compiler, self._query_env, self.cwd, flags)
        given = (re.sub(r"\s*=\s*", "=", value.strip(), count=1) for value in self.values("--cfg"))
        return options | {*given, *(["test"] if self.is_harness else [])}

    def declared_features(self) -> list[str]:
        """Those of its package, on or off."""
        lists = (value for value in self.values("--check-cfg") if value.startswith("cfg(feature,"))
        return [name for value in lists for name in re.findall(r'"([^"]*)"', value)]

    @property
    def _compiler(self) -> str:
        return self.invocation.argv[0]

    @property
    def _query_env(self) -> tuple[tuple[str, str], ...]:
        return tuple(item for item in self.env.items() if item[0].startswith(("RUSTUP", "PATH", "HOME", "LD_", "DYLD")))

    def _run(self, *flags: str) -> subprocess.CompletedProcess[bytes]:
        command = [self._compiler]
        for name, value in self._arguments:
            if name not in _OUTPUT_OPTIONS and not value.startswith("incremental="):
                command += [name, value] if value else [name]
        env = {name: value for name, value in self.env.items() if not name.endswith("MAKEFLAGS")}
        result = subprocess.run(
            [*command, "--cap-lints=allow", *flags],
            cwd=self.cwd,
            env={**env, "RUSTC_BOOTSTRAP": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if result.returncode < 0:
            raise ChildProcessError(f"rustc was ended by signal {-result.returncode}")
        return result


def _pairs(arguments: list[str]) -> Iterator[tuple[str, str]]:
    words = iter(arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if word in _VALUED or word in ("-C", "-L", "-l", "-Z"):
            yield word, next(words, "")
        elif equals and name in _VALUED:
            yield name, value
        elif word.startswith("-C"):
            yield "-C", word[2:]
        else:
            yield word, ""


def _query(compiler: str, env: tuple[tuple[str, str], ...], cwd: Path, *flags: str) -> str:
    return subprocess.run(
        [compiler, *flags], env=dict(env), cwd=cwd, capture_output=True, text=True, check=False
    ).stdout


@cache
def _version(compiler: str, env: tuple[tuple[str, str], ...], cwd: Path) -> str:
    found = re.search(r"\d+\.\d+\.\d+\S*", _query(compiler, env, cwd, "--version"))
    return found[0] if found else "0.0.0"


@cache
def _target_cfg(compiler: str, env: tuple[tuple[str, str], ...], cwd: Path, flags: tuple[str, ...]) -> frozenset[str]:
    return frozenset(_query(compiler, env, cwd, "--print=cfg", *flags).split("\n")) - {""}
