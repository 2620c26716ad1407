"""The cargo command that is traced: which can be, and how it is changed to build first and to run afterwards."""

import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from mimir_wrapper.binary.linking import profile_of
from mimir_wrapper.driver import cargo
from mimir_wrapper.driver.processes import Child
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.driver.workspace.discovery import setting
from mimir_wrapper.driver.workspace.toolchain import find_cargo
from mimir_wrapper.indexer import Options, SetupError

HOSTS = ("x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu")
_SLACK_OF_NO_TEST = 50_000
_FEATURES = ("--features", "-F", "--all-features", "--no-default-features")
_SWITCHES = ("--locked", "--frozen", "--offline", "--release")  # cargo refuses each a second time
_REFUSED = {
    "--target-dir": "A trace builds in a directory of its own; give --target-dir to `mimir trace`, before the `--`.",
    "--doc": "Doctests run, but are not counted, so there is nothing to trace; leave out --doc.",
    "--no-run": "With --no-run there is nothing to trace; leave it out.",
}


class Command:
    def __init__(self, words: Sequence[str], cwd: Path, config: Config, host: str) -> None:
        """`words` are as they would follow `cargo`. Raises SetupError."""
        if not words or words[0] not in ("test", "run"):
            raise SetupError("Say what to trace after `--`: `test` or `run`, and then cargo's arguments.")
        own = list(words[1 : words.index("--")] if "--" in words else words[1:])
        for word in own:
            if sentence := _REFUSED.get(word.partition("=")[0]):
                raise SetupError(sentence)
        inherited = _inherited(config.options, own)
        options = Options(extra_args=(*inherited, *own), env=config.options.env)
        if host not in HOSTS:
            raise SetupError(f"Tracing needs Linux with glibc on x86-64 or AArch64, and this compiler is for {host}.")
        if other := next((target for target in _targets(Config(config.root, options)) if target != host), None):
            raise SetupError(f"Code for {other} cannot be traced, only code for this machine; use --target {host}.")
        self._program = [find_cargo(config), words[0], *inherited]
        # Link-time optimisation would inline what is to be counted.
        self._program.append(f'--config=profile.{profile_of(options.extra_args)}.lto="off"')
        self._own, self._rest, self._cwd, self._host = own, words[1 + len(own) :], cwd, host

    def build(self, folder: Path, env: Mapping[str, str]) -> Child:
        """It prints JSON. `cargo run` has no `--no-run`, so it is given a runner that does nothing."""
        before = ["", *self._own]
        own = [word for at, word in enumerate(self._own) if "--message-format" not in (word[:16], before[at])]
        flags = [*cargo.building_in(folder), "--message-format=json", *(["--no-run"] * (self._program[1] == "test"))]
        runner = {f"CARGO_TARGET_{self._host.upper().replace('-', '_')}_RUNNER": "true"}
        return Child([*self._program, *flags, *own], self._cwd, {**env, **runner})

    def run(self, folder: Path, env: Mapping[str, str]) -> int:
        """On our own terminal, to the end: what would stop us stops the program, and its counts are still read."""
        command = [*self._program, *cargo.building_in(folder), *self._own, *self._rest]
        with suppress(OSError):  # the runtime takes any more slack than this for the number of a test
            Path("/proc/self/timerslack_ns").write_text(str(_SLACK_OF_NO_TEST))
        process = subprocess.Popen(command, cwd=self._cwd, env=env)

        def forward(number: int, _: object) -> None:
            with suppress(psutil.Error):
                for each in (*psutil.Process(process.pid).children(), process):
                    each.send_signal(number)

        # A terminal sends SIGINT to the program too.
        handlers = {signal.SIGINT: lambda *_: None, signal.SIGTERM: forward, signal.SIGHUP: forward}
        earlier = {number: signal.signal(number, handler) for number, handler in handlers.items()}
        status = process.wait()
        for number, handler in earlier.items():
            signal.signal(number, handler)
        return status if status >= 0 else 128 - status


def _inherited(options: Options, own: Sequence[str]) -> list[str]:
    """The arguments of the index, but for those that pick packages and targets, or that the command overrules."""
    if any(word.startswith(_FEATURES) for word in own):
        options = Options(target=options.target, extra_args=options.extra_args)
    left_out = {"--workspace", "--all-targets", *(word for word in own if word in (*_FEATURES[2:], *_SWITCHES))}
    return [word for word in options.cargo_arguments() if word not in left_out]


def _targets(config: Config) -> list[str]:
    configured = [
        config.env.get("CARGO_BUILD_TARGET"),
        *(setting(each, "build", "target") for each in config.documents),
    ]
    chosen: object = config.options.values_of("--target") or next((each for each in configured if each), [])
    return [target for target in map(str, chosen if isinstance(chosen, list) else [chosen]) if target != "host-tuple"]
