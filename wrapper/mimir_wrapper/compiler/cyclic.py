"""Compiles that fail only because they dump MIR.

A dump ends with the value of each static that the body mentions. If that value needs the body, as when a static's
closure names the static, evaluating it is a query cycle. The dump of such a body is cut short or marked, so we can tell
which they are. rustc skips a body whose file it cannot create, so a folder of that name keeps it from trying again.
The shim imports this, so it needs only the standard library.
"""

import re
from collections.abc import Callable
from pathlib import Path

_ROUNDS = 6  # one cycle can hide another
_CAREFUL_ROUNDS = 2  # after these, a closure is blocked with all its siblings
_MOST_SIBLINGS = 1000
_UNEVALUATED = b", error during initializer evaluation)"
_LAST_CLOSURE = re.compile(r"(?<=\{closure#)\d+(?=\}\.)")
_MENTIONED = re.compile(rb"const \{(alloc\d+)")
_LISTED = re.compile(rb"^(alloc\d+) \(", re.MULTILINE)
_TYPE_ERROR = re.compile(rb"\n    bb0: \{\s*unreachable;")
_ERROR_CODE = re.compile(rb'"code":\{"code":"(E\d+)"')
_CYCLE = b"E0391"
_LONGEST_NAME = 255


def dump_around_cycles(folder: Path, status: int, compile_: Callable[[], int]) -> int:
    """After a compile that ended with `status`, compile again without the dumps that made cycles, if any did."""
    culprits: dict[Path, bytes] = {}
    for number in range(_ROUNDS):
        found = {path: text for path in _dumps(folder) if _is_culprit(text := path.read_bytes())} if status > 0 else {}
        if not found:
            break
        culprits |= found
        for path in _dumps(folder):
            path.unlink()
        for path in found if number < _CAREFUL_ROUNDS else _with_siblings(list(found)):
            path.mkdir(exist_ok=True)
        status = compile_()
    for path, text in culprits.items():
        path.rmdir()
        if whole := _completed(text):
            path.write_bytes(whole)
    return status


def may_be_our_failure(diagnostics: bytes) -> bool:
    """False if rustc names an error that no dump can cause."""
    return set(_ERROR_CODE.findall(diagnostics)) <= {_CYCLE}


def keep_sound_dumps(folder: Path) -> None:
    """Of a compile that failed where a plain one succeeds."""
    for path in _dumps(folder):
        whole = _completed(path.read_bytes())
        if whole and not _TYPE_ERROR.search(whole):
            path.write_bytes(whole)
        else:
            path.unlink()


def _dumps(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*.mir") if path.is_file()]


def _is_culprit(text: bytes) -> bool:
    return not text.endswith(b"\n") or _UNEVALUATED in text.partition(b"\n}\n")[2]


def _completed(text: bytes) -> bytes | None:
    """None unless it has the whole body, and names each static that the body mentions."""
    code, end, allocations = text.partition(b"\n}\n")
    if not end or not set(_MENTIONED.findall(code)) <= set(_LISTED.findall(allocations)):
        return None
    return text if text.endswith(b"\n") else text + b")\n"


def _with_siblings(paths: list[Path]) -> set[Path]:
    names = {_LAST_CLOSURE.sub(str(number), path.name) for path in paths for number in range(_MOST_SIBLINGS)}
    return {*paths, *(paths[0].with_name(name) for name in names if len(name.encode()) <= _LONGEST_NAME)}
