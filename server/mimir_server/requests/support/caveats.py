"""The sentence that says why an answer may lack something."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mimir_server.text.documents import Json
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
    "unreached_body": "{where} is not read, as the workspace does not reach it",
    "unreached_users": "{where} may be used in bodies of dependencies that the workspace does not reach",
}


def of_gaps(gaps: "Sequence[Gap]") -> str | None:
    if not gaps:
        return None
    what = _WHAT[gaps[0].kind].format(text=gaps[0].text.rstrip("."), where=gaps[0].where)
    more = f", besides {counted(len(gaps) - 1, 'other gap')}" if gaps[1:] else ""
    fix = "`--all-deps` reads every body" if gaps[0].kind.startswith("unreached") else "see `mimir doctor`"
    return f"This answer may be incomplete: {what}{more}; {fix}."


def of_unread_files(snapshot: "Snapshot") -> str | None:
    errors = list(snapshot.unread.values())
    return f"This answer may be wrong: {errors[0]}; `mimir index --clean` writes it again." if errors else None


def with_age(snapshot: "Snapshot", answer: Json) -> Json:
    """For an answer that rests on the names in the source, which the first records and packages do not hold."""
    from mimir_graph.queries.dependence.texts import lacks_texts

    if answer["incomplete"] or not lacks_texts(snapshot):
        return answer
    said = "An earlier Mímir stored these facts, without the names that each item uses; store them again to see more."
    return answer | {"incomplete": said}
