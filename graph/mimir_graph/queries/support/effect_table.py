"""What a function outside the workspace does. The system calls are the usual ones on Linux.

The rows are model-labelled. `std_panics.txt` is generated from std's documentation by `scripts/std_panics.py`.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path

from mimir_graph.queries.support.library_effects import known_effects
from mimir_wrapper.facts import moniker

PANICS_FILE = Path(__file__).with_name("std_panics.txt")


class Effect(StrEnum):
    FILES = "files"
    NETWORK = "network"
    DATABASE = "database"
    PROCESSES = "processes"
    ENVIRONMENT = "environment"
    THREADS = "threads"
    STDIO = "stdio"
    LOGGING = "logging"
    IO = "io"  # through a reader or writer, which may be a file, a socket or only memory
    FOREIGN = "foreign"
    PANIC = "panic"
    UNKNOWN = "unknown"


Effects = tuple[tuple[Effect, tuple[str, ...]], ...]  # each with its system calls

_SOCKET = r"(net|os::unix::net)::(Tcp|Udp|Unix|Incoming)\w*"
_STAT = r"(symlink_)?metadata|(try_)?exists|is_(file|dir|symlink)"
# For a path after `std::`, the first row that matches all of it: its effect, if it has one, and system calls.
_STD: tuple[tuple[str, Effect | None, str], ...] = (
    (r".*::(fmt|clone|eq|ne|hash|default|from|into|as_ref|cmp|partial_cmp)", None, ""),
    (r"fs::(Metadata|FileType|Permissions|FileTimes)::.*|fs::DirEntry::(path|file_name)", None, ""),
    (r"fs::File::(open|create)\w*|fs::OpenOptions::open", Effect.FILES, "openat"),
    (r"fs::OpenOptions::.*|fs::File::options|fs::DirBuilder::(new|recursive)", None, ""),
    (r"fs::read(_to_string)?", Effect.FILES, "openat statx read close"),
    (r"fs::write", Effect.FILES, "openat write close"),
    (r"fs::copy", Effect.FILES, "openat statx fchmod copy_file_range close"),
    (r"fs::File::read\w*|os::unix::fs::FileExt::read\w*", Effect.FILES, "read"),
    (r"fs::File::write\w*|os::unix::fs::FileExt::write\w*", Effect.FILES, "write"),
    (r"fs::File::(seek\w*|rewind|stream_\w+)", Effect.FILES, "lseek"),
    (r"fs::File::sync_\w+", Effect.FILES, "fsync fdatasync"),
    (r"fs::File::set_len", Effect.FILES, "ftruncate"),
    (r"fs::File::\w*lock\w*", Effect.FILES, "flock"),
    (rf"(fs|fs::File|fs::DirEntry|path::Path)::({_STAT}|file_type)", Effect.FILES, "statx"),
    (r"(fs|path::Path)::read_dir|fs::ReadDir::.*", Effect.FILES, "openat getdents64"),
    (r"(fs|path::Path)::(canonicalize|read_link)", Effect.FILES, "readlink"),
    (r"fs::create_dir\w*|fs::DirBuilder::create", Effect.FILES, "mkdir"),
    (r"fs::remove_file", Effect.FILES, "unlink"),
    (r"fs::remove_dir", Effect.FILES, "rmdir"),
    (r"fs::remove_dir_all", Effect.FILES, "openat getdents64 unlinkat"),
    (r"fs::rename", Effect.FILES, "rename"),
    (r"fs::hard_link", Effect.FILES, "linkat"),
    (r"fs::(File::)?set_permissions", Effect.FILES, "chmod"),
    (r"os::unix::fs::symlink", Effect.FILES, "symlink"),
    (r"fs::.*|os::\w+::fs::[a-z]\w*", Effect.FILES, ""),
    (rf"{_SOCKET}::connect\w*", Effect.NETWORK, "socket connect"),
    (rf"{_SOCKET}::bind\w*", Effect.NETWORK, "socket bind listen"),
    (rf"{_SOCKET}::(accept|incoming|next)", Effect.NETWORK, "accept4"),
    (rf"{_SOCKET}::(read|recv|peek)\w*", Effect.NETWORK, "recvfrom"),
    (rf"{_SOCKET}::(write|send)\w*", Effect.NETWORK, "sendto"),
    (rf"{_SOCKET}::set_\w+", Effect.NETWORK, "setsockopt"),
    (rf"{_SOCKET}::shutdown", Effect.NETWORK, "shutdown"),
    (rf"{_SOCKET}::.*", Effect.NETWORK, ""),
    (r".*\bto_socket_addrs", Effect.NETWORK, "socket connect sendto recvfrom"),
    (r"process::Command::spawn", Effect.PROCESSES, "clone3 execve"),
    (r"process::Command::(output|status)", Effect.PROCESSES, "clone3 execve wait4"),
    (r"(os::unix::)?process::Command(Ext)?::exec", Effect.PROCESSES, "execve"),
    (r"process::Child::(try_)?wait\w*", Effect.PROCESSES, "wait4"),
    (r"process::Child::kill", Effect.PROCESSES, "kill"),
    (r"process::ChildStd\w+::(read|write)\w*", Effect.PROCESSES, "read write"),
    (r"process::exit", Effect.PROCESSES, "exit_group"),
    (r"process::abort", Effect.PROCESSES, "tgkill"),
    (r"process::id", Effect.PROCESSES, "getpid"),
    (r"env::current_dir|path::absolute", Effect.ENVIRONMENT, "getcwd"),
    (r"env::set_current_dir", Effect.ENVIRONMENT, "chdir"),
    (r"env::current_exe", Effect.ENVIRONMENT, "readlink"),
    (r"env::((set_|remove_)?vars?|args|home_dir|temp_dir)(_os)?", Effect.ENVIRONMENT, ""),
    (r"thread::(\w+::)?spawn\w*", Effect.THREADS, "mmap clone3"),
    (r"thread::sleep\w*", Effect.THREADS, "clock_nanosleep"),
    (r"thread::yield_now", Effect.THREADS, "sched_yield"),
    (r"thread::available_parallelism", Effect.THREADS, "sched_getaffinity"),
    (r"thread::(scope|park\w*|Thread::unpark|\w*JoinHandle::join)", Effect.THREADS, "futex"),
    (r"sync::(Condvar|Barrier)::(wait|notify)\w*|sync::mpsc::\w+::(recv|send|next)\w*", Effect.THREADS, "futex"),
    (r"io::(\w+::)?_e?print|io::Std(out|err)\w*::(write|flush)\w*", Effect.STDIO, "write"),
    (r"io::Stdin\w*::(read\w*|lines|fill_buf)", Effect.STDIO, "read"),
    (r"io::std(in|out|err)", Effect.STDIO, ""),
    (
        r"io::(Read|BufRead|BufReader|Lines|Split|Bytes|Take|Chain)::(read\w*|fill_buf|next|skip_until)",
        Effect.IO,
        "read",
    ),
    (r"io::(Write|BufWriter|LineWriter)::(write\w*|flush|into_inner)", Effect.IO, "write"),
    (r"io::(copy|read_to_string|Seek::.*|Pipe\w+::.*|pipe)", Effect.IO, ""),
    (r"(panicking::(?!panicking)|rt::(begin_panic|panic_)|panic::(panic_any|resume_unwind)).*", Effect.PANIC, ""),
)
_ROWS = tuple((re.compile(f"(?:(?:std|core|alloc)::)?(?:{path})"), effect, calls) for path, effect, calls in _STD)
# With the effect `files`, or one of these system calls, a function of std can keep its thread waiting.
_WAITING = frozenset({"connect", "accept4", "recvfrom", "sendto", "wait4", "read", "clock_nanosleep", "futex"})
_NOT_WAITING = re.compile(r".*::(notify_\w+|unpark|Sender::send|incoming|Udp\w+::connect)")
_INDEXING = re.compile(r".*::index(_mut)?")

# C functions that are a system call of the same name, or close to it.
_C = {
    Effect.FILES: "open openat creat stat fstat lstat statx unlink rename mkdir rmdir chmod chown fsync ftruncate "
    "lseek readlink symlink link access flock fcntl",
    Effect.NETWORK: "socket connect bind listen accept accept4 send sendto sendmsg recv recvfrom recvmsg setsockopt "
    "getsockopt shutdown",
    Effect.PROCESSES: "fork execve execvp waitpid kill getpid exit _exit sigaction",
    Effect.IO: "read write readv writev pread pwrite close ioctl poll pipe dup dup2",
}
_C_EFFECTS = {name: (effect, (name,)) for effect, names in _C.items() for name in names.split()} | {
    **dict.fromkeys(("getenv", "setenv", "unsetenv"), (Effect.ENVIRONMENT, ())),
    "fopen": (Effect.FILES, ("openat",)),
    "system": (Effect.PROCESSES, ("clone3", "execve", "wait4")),
    "pthread_create": (Effect.THREADS, ("mmap", "clone3")),
}


@lru_cache(maxsize=1 << 15)
def effects_outside(symbol: str, path: str, foreign: bool) -> Effects:
    """`symbol` is its moniker. A dependency's function that no table has can do anything."""
    package, version, descriptors = moniker.split(symbol)
    name = path.rpartition("::")[2]
    if version != moniker.LANG_VERSION:
        if foreign or package == "libc":
            return (*([_C_EFFECTS[name]] if name in _C_EFFECTS else []), (Effect.FOREIGN, ()))
        known = known_effects(path) or (known_effects(package.replace("-", "_")) if path.startswith("std::") else None)
        return tuple((Effect(name), ()) for name in known.effects) if known else ((Effect.UNKNOWN, ()),)
    effect, calls = next(((effect, calls) for row, effect, calls in _ROWS if row.fullmatch(path)), (None, ""))
    found: Effects = ((effect, tuple(calls.split())),) if effect else ()
    modules = descriptors.partition("#")[0].split("/")[:-1]
    printing = effect == Effect.STDIO and name.endswith("print")
    if printing or _INDEXING.fullmatch(path) or name in _panicking().get(family(package, modules), ()):
        return found if effect == Effect.PANIC else (*found, (Effect.PANIC, ()))
    return found


def blocks_thread(symbol: str, path: str, effects: Effects) -> bool:
    """Whether it can wait for the disk, the network, a process or another thread. A lock does not count."""
    if moniker.split(symbol)[1] != moniker.LANG_VERSION and (known := known_effects(path)):
        return known.blocking
    direct = (each for each in effects if each[0] != Effect.IO)
    waits = any(effect == Effect.FILES or not _WAITING.isdisjoint(calls) for effect, calls in direct)
    return waits and not _NOT_WAITING.fullmatch(path)


def family(crate: str, modules: Sequence[str]) -> str:
    """The part of std that defines a function: `core::option`, `alloc::collections::vec_deque`."""
    depth = 2 if modules and modules[0] in ("collections", "sync") else 1
    return "::".join([crate, *(name for name in modules[:depth] if name not in ("mod", "lib"))])


@cache
def _panicking() -> dict[str, frozenset[str]]:
    lines = (line.split() for line in PANICS_FILE.read_text(encoding="utf-8").splitlines())
    return {key: frozenset(names) for key, *names in lines}
