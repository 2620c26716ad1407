"""The RUSTC_WRAPPER. It leaves on disk what `spool` describes, and tells the driver through cargo's stdout.

Cargo starts it for every unit, so it imports only what the interpreter has already loaded or built in.
"""

import _signal  # type: ignore[import-not-found]
import os
import sys
import time
from _json import encode_basestring_ascii as _quoted
from binascii import crc32

INHERITED = "MIMIR_INHERITED"  # checksums of cargo's own environment, which tell it from what cargo added
USER_WRAPPER = "MIMIR_USER_WRAPPER"
STARTED, FINISHED = "mimir-started", "mimir-finished"
MAX_PENDING = 8  # dump folders of one unit; beyond that, one full dump replaces them

_JOBSERVER = ("CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS")
_SET_FOR_BUILD_SCRIPTS = ("NUM_JOBS", "OPT_LEVEL", "CARGO_ENCODED_RUSTFLAGS", "CARGO_CFG_TARGET_POINTER_WIDTH")
_LEAST_FREE_BYTES = 1 << 20
_REMAPPING = ("--remap-path-prefix", "--remap-path-scope", "-Zremap-cwd-prefix", "-Zremap-path-scope")
_FAILURES = (1, 101, -_signal.SIGSEGV, -_signal.SIGABRT, -_signal.SIGBUS, -_signal.SIGILL)  # an error, or a crash
_PLAIN = {"RUSTC_ICE": "0"}  # or a crash would leave a report in the user's folder
_DUMPING = {**_PLAIN, "RUSTC_BOOTSTRAP": "1"}


def main(spool: str, flags: list[str], members: list[str], deps: bool, declared: tuple[str, str] | None) -> None:
    """If dependencies are read on demand, `declared` is the user's cache, and what follows a unit's name there."""
    # Python ignores these, and a child would inherit that.
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ, _signal.SIGINT):
        _signal.signal(number, _signal.SIG_DFL)
    command = sys.argv[2:] if sys.argv[1] == sys.argv[0] else sys.argv[1:]  # we can be the workspace wrapper too
    try:
        argv = _expanded(command)
        unit = _unit_name(argv, os.path.dirname(spool))
        if unit and (unmapped := _without_remapping(argv)) != argv:
            argv, command = unmapped, list(unmapped)
        in_workspace = os.environ.get("CARGO_MANIFEST_DIR") in members
        dumped = in_workspace or (deps and not is_linked(argv)) or _uses_dumped_unit(argv, spool)
        on_demand = bool(declared) and dumped and not (in_workspace or _uses_dumped_unit(argv, spool, whole=True))
        if unit:
            _record_invocation(f"{spool}/{unit}", argv, dumped, in_workspace, on_demand)
        if not (unit and dumped):
            if wrapper := os.environ.get(USER_WRAPPER):
                command.insert(0, wrapper)
            os.execvp(command[0], command)
        _tell(STARTED, unit, 0)
        if declared and on_demand and _is_known(unit, argv, *declared):
            flags = []
        status = _compile(command, flags, argv, f"{spool}/{unit}", on_demand)
        _tell(FINISHED, unit, status)
    except OSError as error:
        # Compiling without a record would make cargo take the unit for done.
        sys.exit(f"error: Mímir could not run {command[0]}: {error}")
    if status < 0:
        os.kill(os.getpid(), -status)
    os._exit(status)


def checksum(name: str, value: str) -> str:
    return f"{crc32(os.fsencode(f'{name}={value}')):08x}"


def values(argv: list[str], option: str) -> list[str]:
    """What follows each `option`, in the separated form that cargo writes."""
    return [argv[index + 1] for index in range(len(argv) - 1) if argv[index] == option]


def is_linked(argv: list[str]) -> bool:
    """Whether it is built to run during the build, as proc macros and what they need are, and not only checked."""
    return any(word.startswith("--emit=") and "link" in word for word in argv)


def unit_name(crate: str, path_parts: list[str]) -> str:
    """`<crate>-<hash>`, with the last of cargo's hashes in a path; cargo gives none to a dylib."""
    words = [word for part in path_parts for word in part.replace(".", "-").split("-")]
    hashes = [word for word in words if len(word) == 16 and not word.strip("0123456789abcdef")]
    return f"{crate}-{hashes[-1]}" if hashes else crate


def _unit_name(argv: list[str], build: str) -> str | None:
    """None for a version query, and for all that a build script runs: probes, or another cargo."""
    crate, out = values(argv, "--crate-name")[:1], values(argv, "--out-dir")[:1]
    if crate != [os.environ.get("CARGO_CRATE_NAME")] or not out or not out[0].startswith(f"{build}/"):
        return None
    if all(name in os.environ for name in _SET_FOR_BUILD_SCRIPTS):
        return None
    suffixes = [value for value in values(argv, "-C") if value.startswith("extra-filename=")]
    return unit_name(crate[0], [*out[0].removeprefix(build).split("/"), *suffixes])


def _uses_dumped_unit(argv: list[str], spool: str, *, whole: bool = False) -> bool:
    """A dependency that itself depends on a member, by a path or through `[patch]`, can call that member."""
    files = [os.path.basename(value) for value in values(argv, "--extern") if value.endswith((".rmeta", ".rlib"))]
    records = [f"{spool}/{name.rpartition('.')[0].removeprefix('lib')}/invocation.json" for name in files]
    wanted = '"dumped":true,"on_demand":false' if whole else '"dumped":true'
    return any(os.path.exists(record) and wanted in _read(record) for record in records)


def _is_known(unit: str, argv: list[str], cache: str, suffix: str) -> bool:
    """Whether the user's cache seems to hold a downloaded unit's MIR. If it does not, extraction has it dumped."""
    return (
        not _capped(argv) and os.access(cache, os.R_OK) and any(name.startswith(unit + suffix) for name in _list(cache))
    )


def _expanded(command: list[str]) -> list[str]:
    argv = command[:1]
    for argument in command[1:]:
        is_file = argument.startswith("@") and os.path.isfile(argument[1:])
        argv += _read(argument[1:]).removesuffix("\n").split("\n") if is_file else [argument]
    return argv


def _without_remapping(argv: list[str]) -> list[str]:
    """Spans must name the files as they are on disk, in a dependency's macros too."""
    kept, words = [], iter(argv)
    for word in words:
        given = [word, next(words, "")] if word == "-Z" else [word]
        name, equals, _ = "".join(given).replace("_", "-").partition("=")
        if name not in _REMAPPING:
            kept += given
        elif not equals:
            next(words, "")
    return kept


def _record_invocation(folder: str, argv: list[str], dumped: bool, in_workspace: bool, on_demand: bool) -> None:
    inherited = set(os.environ.get(INHERITED, "").split())
    added = [
        f"{_quoted(name)}:{_quoted(value)}"
        for name, value in os.environ.items()
        if checksum(name, value) not in inherited
        and name not in (*_JOBSERVER, INHERITED, USER_WRAPPER, "RUSTC_WRAPPER")
    ]
    os.makedirs(folder, exist_ok=True)
    _write(
        f"{folder}/invocation.json",
        f'{{"argv":[{",".join(map(_quoted, argv))}],"env":{{{",".join(added)}}},'
        f'"cwd":{_quoted(os.getcwd())},"dumped":{str(dumped).lower()},"on_demand":{str(on_demand).lower()},'
        f'"in_workspace":{str(in_workspace).lower()}}}',
    )


def _compile(command: list[str], flags: list[str], argv: list[str], folder: str, on_demand: bool) -> int:
    sessions = _forget_earlier_compiles(folder) if on_demand else _settle_earlier_compiles(folder)
    # Extraction reads the folders in the order of their names, even if the clock is set back.
    started = max([time.time_ns(), *(int(name) + 1 for name in _list(f"{folder}/dumps") if name.isdigit())])
    dump = f"{folder}/dumps/{started}"
    os.makedirs(dump)
    _write(f"{dump}/sessions", sessions)
    # The incremental state decides what is dumped, so it lives and dies with the dumps. Lints are capped because a
    # denied one would keep this unit's dependents from being compiled.
    plain, log = [*command, *_capped(argv)], f"{dump}/stderr"
    dumping = [*plain, *flags, f"-Zdump-mir-dir={dump}"]
    if not on_demand or any("incremental=" in word for word in argv):  # cargo's own state would keep bodies undumped
        dumping.append(f"-Cincremental={folder}/incremental")
    status = _run(dumping, log, _DUMPING)
    if status in _FAILURES:
        status, is_plain = _recover(status, dumping, plain, dump, is_first=not sessions)
        if is_plain:  # rustc's state no longer tells what has been dumped
            sessions = ""
            _remove(f"{folder}/incremental")
            os.mkdir(f"{folder}/incremental")
    with open(log, "rb") as diagnostics, open(2, "wb", closefd=False) as stderr:
        stderr.write(diagnostics.read())
    try:
        _hide_bootstrap(f"{values(argv, '--out-dir')[0]}/{os.path.basename(folder)}.d")
        disk = os.statvfs(dump)
        # rustc does not fail when it cannot write a dump. Without an outcome, the folder is not trusted.
        if status >= 0 and (disk.f_bavail * disk.f_frsize >= _LEAST_FREE_BYTES or not disk.f_blocks):
            _write(f"{dump}/done.json", f'{{"status":{status},"complete":{str(not sessions).lower()}}}')
    except OSError as error:
        print(f"warning: Mímir could not record the end of this compile: {error}", file=sys.stderr)
    return status


def _recover(status: int, dumping: list[str], plain: list[str], dump: str, *, is_first: bool) -> tuple[int, bool]:
    """The status that the compile has without our doing, and whether it succeeds only without our flags.

    Extraction then takes the bodies that have no dump from `-Zunpretty=mir`.
    """
    from pathlib import Path

    from mimir_wrapper.compiler import cyclic

    log = f"{dump}/stderr"
    status = cyclic.dump_around_cycles(Path(dump), status, lambda: _run(dumping, log, _DUMPING))
    if not (status in _FAILURES and (is_first or cyclic.may_be_our_failure(Path(log).read_bytes()))):
        return status, False
    if status := _run(plain, log, _PLAIN):
        return status, False
    cyclic.keep_sound_dumps(Path(dump))
    return 0, True


def _capped(argv: list[str]) -> list[str]:
    """rustc takes the option once, and cargo gives it to most dependencies."""
    return [] if any(word.startswith("--cap-lints") for word in argv) else ["--cap-lints=allow"]


def _run(command: list[str], log: str, env: dict[str, str]) -> int:
    redirect = (os.POSIX_SPAWN_OPEN, 2, log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
    child = os.posix_spawnp(command[0], command, {**os.environ, **env}, file_actions=[redirect])
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _settle_earlier_compiles(folder: str) -> str:
    """Make sure that no body is both undumped and known to rustc. Returns the sessions that rustc will start from."""
    sessions = _sessions(folder)
    pending, lost = 0, False
    for name in _list(f"{folder}/dumps"):
        dump = f"{folder}/dumps/{name}"
        if os.path.exists(f"{dump}/done.json"):
            pending += 1
        elif os.path.exists(f"{dump}/sessions") and _read(f"{dump}/sessions") == sessions:
            _remove(dump)  # rustc saved nothing of that compile, so it will build those bodies again
        else:
            lost = True
    if lost or pending >= MAX_PENDING or not (pending or os.path.isdir(f"{folder}/cache")):
        _remove(f"{folder}/incremental")
        _remove(f"{folder}/dumps")
        return ""
    return sessions


def _forget_earlier_compiles(folder: str) -> str:
    """The empty folder marks the unit as dumped."""
    _remove(f"{folder}/dumps")
    _remove(f"{folder}/incremental")
    os.mkdir(f"{folder}/incremental")
    return ""


def _sessions(folder: str) -> str:
    names = [name for crate in _list(f"{folder}/incremental") for name in _list(f"{folder}/incremental/{crate}")]
    return " ".join(sorted(name for name in names if not name.endswith(("-working", ".lock"))))


def _hide_bootstrap(dep_info: str) -> None:
    """Cargo would rebuild a crate that reads RUSTC_BOOTSTRAP on every run, as its own value differs from rustc's."""
    entry = "# env-dep:RUSTC_BOOTSTRAP"
    if os.path.exists(dep_info) and f"{entry}=1\n" in (text := _read(dep_info)):
        value = os.environ.get("RUSTC_BOOTSTRAP")
        _write(dep_info, text.replace(f"{entry}=1\n", f"{entry}\n" if value is None else f"{entry}={value}\n"))


def _tell(reason: str, unit: str, status: int) -> None:
    # A proc macro may have left a line unfinished.
    os.write(1, f'\n{{"reason":"{reason}","unit":{_quoted(unit)},"status":{status}}}\n'.encode())


def _list(folder: str) -> list[str]:
    return os.listdir(folder) if os.path.isdir(folder) else []


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def _write(path: str, text: str) -> None:
    with open(f"{path}.tmp", "wb") as file:
        file.write(os.fsencode(text))
    os.replace(f"{path}.tmp", path)


def _remove(folder: str) -> None:
    if os.path.isdir(folder):
        import shutil

        shutil.rmtree(folder)
