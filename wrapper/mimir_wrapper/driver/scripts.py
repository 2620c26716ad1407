"""Watches the build scripts that cargo runs, so that one that hangs is named and, in the end, stopped."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SLOW_SECONDS = 5.0
_SIGN_OF_LIFE = 0.1  # seconds of processor time


@dataclass
class _Script:
    package: str
    seen: float
    active: float
    processor: float = 0.0


class ScriptWatch:
    def __init__(self, cargo: int, timeout: float) -> None:
        self._cargo, self._timeout = cargo, timeout
        self._scripts: dict[psutil.Process, _Script] = {}
        self.stopped: set[str] = set()  # packages

    def look(self) -> str | None:
        """Stop those that have been idle for too long, and describe the slowest if it is slow."""
        now = time.monotonic()
        self._scripts = {process: self._scripts.get(process, _Script(name, now, now)) for process, name in self._find()}
        for process, script in self._scripts.items():
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                processor = sum(sum(member.cpu_times()[:4]) for member in family)
                if abs(processor - script.processor) >= _SIGN_OF_LIFE:
                    script.processor, script.active = processor, now
                elif now - script.active >= self._timeout:
                    self.stopped.add(script.package)
                    for member in family:
                        with suppress(psutil.Error):
                            member.kill()
        slowest = min(self._scripts.values(), key=lambda script: script.seen, default=None)
        if slowest and now - slowest.seen >= min(_SLOW_SECONDS, self._timeout / 2):
            return f"The build script of {slowest.package} has been running for {now - slowest.seen:.0f} s"
        return None

    def _find(self) -> list[tuple[psutil.Process, str]]:
        found = []
        with suppress(psutil.Error):
            for process in psutil.Process(self._cargo).children(recursive=True):
                with suppress(psutil.Error):
                    if Path(process.exe()).name.replace("_", "-").startswith("build-script-"):
                        found.append((process, process.environ().get("CARGO_PKG_NAME", "a package")))
        return found
