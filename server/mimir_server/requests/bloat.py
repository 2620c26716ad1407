"""`mimir/bloat`"""

from collections.abc import Callable
from typing import Literal

from mimir_graph.queries import bloat
from mimir_graph.snapshot import Snapshot
from mimir_server.errors import BadQuestion, Refusal
from mimir_server.indexing.builds import describe
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json
from mimir_server.wording import listed
from mimir_wrapper.facts.build import BUILD_DIR, Artifact, Build, read_build
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind

SLOW = True
_WITH_CODE = FUNCTIONS | {NodeKind.STRUCT, NodeKind.ENUM, NodeKind.UNION, NodeKind.VARIANT}
_LISTS: dict[str, Callable[[Snapshot, Artifact], list[bloat.Cost]]] = {
    "generic": lambda snapshot, artifact: [cost for cost in bloat.linked(snapshot, artifact) if cost.generic],
    "all": bloat.linked,
    "source-only": bloat.source_only,
    "binary-only": bloat.binary_only,
    "imports": bloat.imports,
}


class Params(Subject, frozen=True):
    artifact: str | None = None
    show: Literal["generic", "all", "source-only", "binary-only", "imports"] = "generic"


def answer(view: View, params: Params) -> Json:
    snapshot, build = view.snapshot, _build(view.snapshot)
    artifacts = _chosen(build, params.artifact)
    if params.symbol is None and params.position is None:
        symbols, shown = [], artifacts[0].name
        costs = [(artifacts[0], cost) for cost in _LISTS[params.show](snapshot, artifacts[0])]
    else:
        symbols, shown = list(subjects(view, params, FUNCTIONS)), None
        kinds = _WITH_CODE | {NodeKind.CONST, NodeKind.STATIC}
        snapshot.subjects(symbols, kinds, "a function or a type")
        if outside := [symbol for symbol in symbols if symbol.outside]:
            raise BadQuestion(f"{outside[0].path} is outside the workspace; look for it under `binary-only`.")
        costs = [(each, bloat.cost(snapshot, each, (symbol,))) for each in artifacts for symbol in symbols]
    items = (_item(view, artifact, cost) for artifact, cost in costs[: params.limit])
    return view.answer(symbols, items, len(costs), artifact=shown, **describe(build))


def _build(snapshot: Snapshot) -> Build:
    if snapshot.build is None:
        is_old = read_build(snapshot.dump / BUILD_DIR) is not None
        reason = "The code has changed since the last build" if is_old else "Nothing has been built yet"
        raise Refusal(f"{reason}, so there are no sizes; run `mimir index --build`.")
    if not snapshot.build.artifacts:
        raise Refusal(f"There are no sizes. {' '.join(snapshot.build.failures)}")
    return snapshot.build


def _chosen(build: Build, name: str | None) -> list[Artifact]:
    """By its file's name or path, or by its crate."""
    found = [each for each in build.artifacts if name in (None, each.name, each.path)]
    found = found or [each for each in build.artifacts if each.stem.partition("@")[0] == str(name).replace("-", "_")]
    if not found:
        names = [each.name for each in build.artifacts]
        raise BadQuestion(f"No artifact is called {name}. The build has {listed(names, 20)}.", names)
    return found


def _item(view: View, artifact: Artifact, cost: bloat.Cost) -> Json | None:
    code = [{"name": each.name, "symbol": each.symbol, "size": each.size, "role": each.role} for each in cost.code]
    figures = {"instances": cost.instances, "size": cost.size, "generic": cost.generic}
    return view.item(cost.symbol, None, artifact=artifact.name, provenance=cost.provenance, **figures, code=code)
