"""The sentence that says why an answer may lack something."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mimir_server.wording import counted

if TYPE_CHECKING:
    from mimir_graph.queries.support.gaps import Gap
    from mimir_graph.snapshot import Snapshot

_WHAT = {
    "unresolved_callees": "the call of `{text}` in {where} is unresolved",
    "unresolved_paths": "`{text}` in {where} is unresolved",
    "missing_bodies": "a body in {where} is missing",
    "unparsed_lines": "some of what rustc wrote for {where} was not understood",
    "tests_left_out": "the index leaves out {where}, as {text}",
}


def of_gaps(gaps: "Sequence[Gap]") -> str | None:
    if not gaps:
        return None
    what = _WHAT[gaps[0].kind].format(text=gaps[0].text.rstrip("."), where=gaps[0].where)
    more = f", besides {counted(len(gaps) - 1, 'other gap')}" if gaps[1:] else ""
    return f"This answer may be incomplete: {what}{more}; see `mimir doctor`."


def of_unread_files(snapshot: "Snapshot") -> str | None:
    errors = list(snapshot.unread.values())
    return f"This answer may be wrong: {errors[0]}; `mimir index --clean` writes it again." if errors else None
