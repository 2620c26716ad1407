"""The lens `3 instances · 4.2 KB`."""

from mimir_graph.errors import BadQuestion
from mimir_graph.results import Lensed
from mimir_graph.snapshot import Snapshot
from mimir_server.requests.support.view import View
from mimir_server.text.documents import read_text
from mimir_server.wording import counted, in_bytes
from mimir_wrapper.facts.stats import SOURCES_DIR


def size_title(snapshot: Snapshot, at: Lensed) -> str | None:
    """In the first artifact that has code of it. Sizes in different files are not added up."""
    if snapshot.build is None:
        return None
    from mimir_graph.queries.bloat import cost

    for artifact in snapshot.build.artifacts:
        try:
            found = cost(snapshot, artifact, at.symbols)
        except BadQuestion:  # a newer build has replaced its table
            return None
        if found.size:
            where = f" in {artifact.name}" if len(snapshot.build.artifacts) > 1 else ""
            return f"{counted(found.instances, 'instance')} · {in_bytes(found.size)}{where}"
    return None


def is_edited(view: View, uri: str, file: str) -> bool:
    """Whether the editor holds another text than the one that was built."""
    text, built = view.documents.text(uri), view.snapshot.dump / SOURCES_DIR / view.snapshot.revisions(file)[0]
    return text is not None and not (built.is_file() and read_text(built).lines == text.lines)
