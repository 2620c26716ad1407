"""Running rustc again on a unit that cargo has compiled, to have it print something else."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mimir_wrapper.compiler import cyclic
from mimir_wrapper.spool import DUMP_FLAGS, Invocation, normalized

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
    "--sysroot",
)
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL)
_CODEGEN_WITH_CFG = ("target-", "opt-level", "debug-assertions", "overflow-checks", "panic", "relocation-model")


class Output(NamedTuple):
    """What rustc printed. It prints much even of a crate that has errors."""

    text: str
    error: str  # the first, or nothing if it succeeded


class Compile:
    """One recorded command line."""

    def __init__(self, invocation: Invocation, env: dict[str, str]) -> None:
        self.invocation = invocation
        self._inherited, self.env = env, {**env, **invocation.env}
        self.cwd = Path(invocation.cwd)
        self._arguments = list(_pairs(invocation.argv[1:]))

    def values(self, option: str) -> list[str]:
        return [value for name, value in self._arguments if name == option]

    def value(self, option: str, default: str = "") -> str:
        return next(iter(self.values(option)), default)

    @property
    def root_file(self) -> Path:
        """Cargo names it before any option that we do not know."""
        return self.cwd / next(name for name, _ in self._arguments if not name.startswith("-"))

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

    def inputs(self) -> list[Path] | None:
        """Every file that its last compile read as source. None if that did not get as far as listing them."""
        try:
            lines = os.fsdecode(self.dep_info().read_bytes()).split("\n")
        except FileNotFoundError:
            return None
        names = (line[:-1].replace("\\ ", " ") for line in lines if line.endswith(":") and line[0] != "#")
        return list(dict.fromkeys(normalized(self.cwd / name) for name in names))

    def expanded(self, *flags: str, identified: bool) -> Output:
        """The crate after macros and cfg. There is no text if it has a syntax error."""
        return _output(self._run("-Zunpretty=expanded,identified" if identified else "-Zunpretty=expanded", *flags))

    def dump_all(self, folder: Path, *flags: str) -> int:
        """Dump every body, whatever the incremental cache holds, and return rustc's status."""
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            plain = ("--emit=metadata", "--out-dir", scratch)

            def dump() -> int:
                return self._run(*plain, *DUMP_FLAGS, *flags, f"-Zdump-mir-dir={folder}").returncode

            status = cyclic.dump_around_cycles(folder, dump(), dump)
            if status and not (status := self._run(*plain, unstable=False).returncode):
                cyclic.keep_sound_dumps(folder)
            return status

    def emitted_mir(self) -> Output:
        """Every body on one stream, unoptimised but past drop elaboration: for those that have no dump."""
        flags = [flag for flag in DUMP_FLAGS if "dump-mir" not in flag]
        return _output(self._run(*flags, "-Zunpretty=mir", "-Zmir-opt-level=0", "-Zinline-mir=no"))

    def std_source(self) -> Path:
        """Where std's source is, if it is installed. It can be a link."""
        flags = tuple(word for value in self.values("--sysroot") for word in ("--sysroot", value))
        sysroot = _query(self._compiler, self._query_env, self.cwd, "--print=sysroot", *flags).removesuffix("\n")
        return Path(sysroot, "lib/rustlib/src/rust")

    def version(self) -> str:
        said = _query(self._compiler, self._query_env, self.cwd, "--version")
        if found := re.search(r"\d+\.\d+\.\d+\S*", said):
            return found[0]
        raise ChildProcessError(f"`{self._compiler} --version` names no version")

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
        options = frozenset(_query(self._compiler, self._query_env, self.cwd, "--print=cfg", *flags).splitlines())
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
        """Without what cargo sets for each unit, so that one answer serves all."""
        return tuple(item for item in self._inherited.items() if not item[0].endswith("MAKEFLAGS")) + tuple(
            item for item in self.invocation.env.items() if item[0].startswith(("RUSTUP", "PATH", "LD_", "DYLD"))
        )

    def _run(self, *flags: str, unstable: bool = True) -> subprocess.CompletedProcess[bytes]:
        command = [self._compiler]
        for name, value in self._arguments:
            if name not in _OUTPUT_OPTIONS and not value.startswith("incremental="):
                command += [name, value] if value else [name]
        env = {name: value for name, value in self.env.items() if not name.endswith("MAKEFLAGS")}
        result = subprocess.run(
            [*command, "--cap-lints=allow", *flags],
            cwd=self.cwd,
            env={**env, "RUSTC_BOOTSTRAP": "1", "RUSTC_ICE": "0"} if unstable else env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if result.returncode < 0 and -result.returncode not in _CRASHES:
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


def _output(result: subprocess.CompletedProcess[bytes]) -> Output:
    lines = result.stderr.decode(errors="replace").splitlines()
    error = next((line for line in lines if line.startswith("error")), f"rustc ended with status {result.returncode}")
    return Output(result.stdout.decode(errors="replace"), error if result.returncode else "")


@cache
def _query(compiler: str, env: tuple[tuple[str, str], ...], cwd: Path, *flags: str) -> str:
    command = [compiler, *flags]
    answer = _output(subprocess.run(command, env=dict(env), cwd=cwd, capture_output=True, check=False))
    if answer.error:
        raise ChildProcessError(f"`{' '.join(command)}` failed: {answer.error}")
    return answer.text
