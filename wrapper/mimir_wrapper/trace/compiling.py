"""The runtime, compiled by the project's own rustc when a trace first needs it."""

from pathlib import Path

from mimir_wrapper.atomic import replacing
from mimir_wrapper.driver import complaints, disk
from mimir_wrapper.driver.processes import capture
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.indexer import SetupError, Toolchain

_SOURCES = Path(__file__).parent / "runtime"
_OBJECT = ("--emit=obj", "-Copt-level=3", "-Cpanic=abort", "-Ccodegen-units=1")


class Runtime:
    def __init__(self, config: Config, toolchain: Toolchain, folder: Path, output: Path) -> None:
        """The programs that link it will find their maps in `output`, and write there."""
        self._config, self._folder, self._output = config, folder, output
        sources = [path.read_bytes() for path in (*sorted(_SOURCES.iterdir()), _SOURCES.with_name("instrument.py"))]
        self.version = disk.digest(toolchain.description, str(output), sources)

    def object_file(self, name: str) -> Path:
        return self._compiled(name, f"{name}-{self.version}.o", *_OBJECT)

    def values_crate(self) -> Path:
        flags = ("--crate-name=mimir_trace", f"-Cmetadata={self.version}")
        return self._compiled("values", f"libmimir_trace-{self.version}.rlib", *flags)

    def _compiled(self, name: str, file: str, *flags: str) -> Path:
        if not (path := self._folder / file).exists():
            env = self._config.env | {"RUSTC_BOOTSTRAP": "1", "MIMIR_RUN": str(self._output)}
            rustc = [self._config.program("rustc") or "rustc", "--edition=2021", "--crate-type=rlib", *flags]
            with replacing(path) as temporary:
                command = [*rustc, str(_SOURCES / f"{name}.rs"), "-o", str(temporary)]
                done = capture(command, self._config.root, env, lambda: False)
                if done.returncode:
                    reason = complaints.summary(done.stderr)
                    raise SetupError(f"This rustc cannot compile the tracing runtime: {reason}.", done.stderr)
        return path
