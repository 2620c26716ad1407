"""Statics that refer to each other, as those of `tracing` do, on compilers that cannot dump them.

Some releases evaluate each static that a dumped body mentions. For a static's own body that is a query cycle, and the
compile fails. rustc skips a body whose file it cannot create, so a folder of that name keeps it from trying, and the
body is read from `-Zunpretty=mir` afterwards. The shim imports this, so it needs only the standard library.
"""

import re
from pathlib import Path

HIR_FLAG = "-Zunpretty=hir,identified"

_STATIC = re.compile(r"\bstatic\s+(?:mut\s+)?(?:r#)?(\w+)\s*:")
_ITEM_END = re.compile(r"DefId\(\d+:\d+\s+~\s+(\w+)\[\w+\]::(\S+?)\)\.0\)")
_EXPRESSION = re.compile(r"(\w+)\s*/\*\s*expr")


def is_cycle(diagnostics: bytes) -> bool:
    return b"cycle detected" in diagnostics and b"initializer of static" in diagnostics


def block_dumps(hir: str, dump: Path) -> None:
    """For each static whose value names a static. `hir` is the crate as HIR_FLAG prints it."""
    statics = list(_STATIC.finditer(hir))
    names = {static[1] for static in statics}
    for static in statics:
        ends = _ITEM_END.finditer(hir, static.end())
        end = next((end for end in ends if end[2].rpartition("::")[2].partition("#")[0] == static[1]), None)
        if end and names.intersection(_EXPRESSION.findall(hir, static.end(), end.start())):
            name = f"{end[1]}.{end[2].replace('::', '-')}.built.after.mir"
            if len(name.encode()) <= 255:
                (dump / name).mkdir(exist_ok=True)
