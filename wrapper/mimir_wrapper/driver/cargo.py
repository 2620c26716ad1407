"""Starts `cargo check` behind the shim, and reads its messages."""

import json
from pathlib import Path

import msgspec

from mimir_wrapper import shim
from mimir_wrapper.driver.home import Home, interpreter
from mimir_wrapper.driver.processes import Child
from mimir_wrapper.driver.report import SetupError
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.driver.workspace.project import Target
from mimir_wrapper.driver.workspace.toolchain import find_cargo

ALL_TARGETS = "--all-targets"
_CHECK = ("--workspace", "--keep-going", "--message-format=json", "--color=never")


class _Message(msgspec.Struct, frozen=True, tag_field="reason"):
    pass


class Started(_Message, frozen=True, tag=shim.STARTED):
    unit: str


class Finished(_Message, frozen=True, tag=shim.FINISHED):
    unit: str
    status: int


class Artifact(_Message, frozen=True, tag="compiler-artifact"):
    manifest_path: str
    target: Target
    filenames: list[str]
    fresh: bool
    features: list[str] = []


class Span(msgspec.Struct, frozen=True):
    file_name: str
    line_start: int
    is_primary: bool


class Diagnostic(msgspec.Struct, frozen=True):
    level: str
    message: str
    spans: list[Span]
    rendered: str | None = None

    def __str__(self) -> str:
        # An empty file has no lines, and rustc says 0.
        places = [f" at {span.file_name}:{max(span.line_start, 1)}" for span in self.spans if span.is_primary]
        return self.message.partition("\n")[0] + "".join(places[:1])


class CompilerMessage(_Message, frozen=True, tag="compiler-message"):
    manifest_path: str
    target: Target
    message: Diagnostic


class ScriptRan(_Message, frozen=True, tag="build-script-executed"):
    package_id: str
    out_dir: str


class BuildFinished(_Message, frozen=True, tag="build-finished"):
    pass


Message = Started | Finished | Artifact | CompilerMessage | ScriptRan | BuildFinished
_DECODER = msgspec.json.Decoder(Message)


def start_check(config: Config, home: Home, targets: list[str]) -> Child:
    command = [find_cargo(config), "check", *_CHECK, *targets]
    command += [argument for argument in config.options.cargo_arguments() if argument not in (*_CHECK, ALL_TARGETS)]
    command += building_in(home.path)
    env = config.env | {"MIMIR_PYTHON": interpreter()}
    if config.program("rustc-workspace-wrapper") or "RUSTC_WORKSPACE_WRAPPER" in env:
        # It could be a cache. An empty value would turn it off too, but also cargo's cache of rustc's answers.
        env["RUSTC_WORKSPACE_WRAPPER"] = str(home.shim)
    env |= {
        "RUSTC_WRAPPER": str(home.shim),
        shim.USER_WRAPPER: config.program("rustc-wrapper"),
        shim.INHERITED: " ".join(shim.checksum(name, value) for name, value in env.items()),
    }
    child = Child(command, config.root, env)
    child.lower_priority()
    return child


def building_in(folder: Path) -> list[str]:
    """Cargo's last arguments. With a `build-dir` of the user's, we would share their artifacts and their lock."""
    return ["--target-dir", str(folder), "--config", f"build.build-dir={json.dumps(str(folder), ensure_ascii=False)}"]


def parse_message(line: bytes) -> Message | None:
    """None for a message that we have no use for, and for what proc macros print."""
    try:
        message: Message = _DECODER.decode(line)
    except ValueError as error:
        if line.startswith(b'{"reason":"compiler-artifact"'):  # to miss one would drop a unit without a word
            raise SetupError(
                f"A message of this cargo is not understood ({error}); update Mímir.", repr(line)
            ) from error
        return None
    return message
