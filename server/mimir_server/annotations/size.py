"""The lens `3 instances · 4.2 KB`."""

from mimir_graph.errors import BadQuestion
from mimir_graph.results import Lensed
from mimir_graph.snapshot import Snapshot
from mimir_server.wording import counted, in_bytes


def size_title(snapshot: Snapshot, at: Lensed) -> str | None:
    """In the first artifact that has code of it. Sizes in different files are not added up."""
    if snapshot.build is None:
        return None
    from mimir_graph.questions.bloat import cost

    for artifact in snapshot.build.artifacts:
        try:
            found = cost(snapshot, artifact, at.symbols)
        except BadQuestion:  # a newer build has replaced its table
            return None
        if found.size:
            where = f" in {artifact.name}" if len(snapshot.build.artifacts) > 1 else ""
            return f"{counted(found.instances, 'instance')} · {in_bytes(found.size)}{where}"
    return None
