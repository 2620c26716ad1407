"""Turns what went wrong in a run into Failures that name units."""

import re
from collections.abc import Collection, Iterable

from mimir_wrapper.driver import complaints
from mimir_wrapper.driver.cargo import CompilerMessage
from mimir_wrapper.driver.processes import describe_exit
from mimir_wrapper.driver.report import Failure
from mimir_wrapper.driver.units import TargetId

_SCRIPT_FAILED = re.compile(r"failed to run custom build command for `(\S+)")
_COMPILE_FAILED = re.compile(r"could not compile `(\S+)`")
_MOST_LOGGED = 20


class Blame:
    def __init__(self) -> None:
        self.log: list[str] = []
        self._failures: dict[str, Failure] = {}
        self._first_errors: dict[tuple[str, str, str], str] = {}
        self._failed: dict[TargetId, int] = {}

    def failures(self) -> tuple[Failure, ...]:
        return tuple(sorted(self._failures.values(), key=lambda failure: (failure.skipped, failure.unit)))

    def add(self, unit: str, reason: str, *, skipped: bool = False) -> None:
        self._failures.setdefault(unit, Failure(unit, reason, skipped))

    def diagnostic(self, message: CompilerMessage) -> None:
        if message.message.level.startswith("error"):
            key = (message.manifest_path, message.target.kind, message.target.name)
            self._first_errors.setdefault(key, str(message.message))
            if len(self.log) < _MOST_LOGGED:
                self.log.append(message.message.rendered or "")

    def first_error(self, target: TargetId, status: int) -> str:
        return self._first_errors.get((target.manifest, target.kind, target.name)) or f"rustc {describe_exit(status)}"

    def compile_failed(self, target: TargetId, status: int) -> None:
        self._failed[target] = status

    def cargo_failed(self, stderr: str, stopped: Collection[str], timeout: float) -> None:
        """Call when cargo has ended, as only then all of rustc's messages are in."""
        self.log.append(stderr)
        for target, status in self._failed.items():
            self.add(str(target), self.first_error(target, status))
        named = {target.package for target in self._failed}
        for headline, cause in complaints.errors(stderr):
            if script := _SCRIPT_FAILED.match(headline):
                hung = f"it was stopped after {timeout:g} s without any work"
                self.add(f"{script[1]} (build script)", hung if script[1] in stopped else cause or "it failed")
            elif (package := _COMPILE_FAILED.match(headline)) and package[1] not in named:
                self.add(f"{package[1]} (dependency)", cause or "it does not compile")
        if not self._failures:
            self.add("cargo", complaints.summary(stderr))

    def skipped(self, targets: Iterable[TargetId]) -> None:
        for target in targets:
            self.add(str(target), "not checked, because something that it needs failed", skipped=True)
