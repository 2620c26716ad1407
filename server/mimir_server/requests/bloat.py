"""`mimir/bloat` and `mimir bloat`"""

from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from rich.text import Text

from mimir_server.errors import BadQuestion, Refusal
from mimir_server.indexing.builds import describe
from mimir_server.requests.support.declaration import Argument, Command, Question, limit
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.terminal.output import Node, artifact_summary, columns, heading, note, place, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import counted, in_bytes, listed
from mimir_wrapper.facts.build import BUILD_DIR, Artifact, Build, read_build
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind

if TYPE_CHECKING:
    from mimir_graph.queries import bloat
    from mimir_graph.snapshot import Snapshot

_WITH_CODE = FUNCTIONS | {NodeKind.STRUCT, NodeKind.ENUM, NodeKind.UNION, NodeKind.VARIANT}


class Params(Subject, frozen=True):
    artifact: str | None = None
    show: Literal["generic", "all", "source-only", "binary-only", "imports"] = "generic"


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import bloat

    snapshot, build = view.snapshot, _build(view.snapshot)
    artifacts = _chosen(build, params.artifact)
    if params.symbol is None and params.position is None:
        symbols, shown = [], artifacts[0].name
        costs = [(artifacts[0], cost) for cost in _listed(snapshot, artifacts[0], params.show)]
    else:
        symbols, shown = list(subjects(view, params, FUNCTIONS)), None
        kinds = _WITH_CODE | {NodeKind.CONST, NodeKind.STATIC}
        snapshot.subjects(symbols, kinds, "a function or a type")
        if outside := [symbol for symbol in symbols if symbol.outside]:
            raise BadQuestion(f"{outside[0].path} is outside the workspace; look for it under `binary-only`.")
        costs = [(each, bloat.cost(snapshot, each, (symbol,))) for each in artifacts for symbol in symbols]
    items = (_item(view, artifact, cost) for artifact, cost in costs[: params.limit])
    return view.answer(symbols, items, len(costs), gaps=(), artifact=shown, **describe(build))


def _listed(snapshot: "Snapshot", artifact: Artifact, which: str) -> list["bloat.Cost"]:
    from mimir_graph.queries import bloat

    lists = {"source-only": bloat.source_only, "binary-only": bloat.binary_only, "imports": bloat.imports}
    costs = lists.get(which, bloat.linked)(snapshot, artifact)
    return [cost for cost in costs if cost.generic] if which == "generic" else costs


def _build(snapshot: "Snapshot") -> Build:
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


def _item(view: View, artifact: Artifact, cost: "bloat.Cost") -> Json | None:
    code = [{"name": each.name, "symbol": each.symbol, "size": each.size, "role": each.role} for each in cost.code]
    figures = {"instances": cost.instances, "size": cost.size, "generic": cost.generic}
    return view.item(cost.symbol, None, artifact=artifact.name, provenance=cost.provenance, **figures, code=code)


def print_answer(args: Namespace, answer: Json) -> int:
    status = show(args, answer, _instances if answer["subjects"] else _ranking)
    for failure in () if args.json else answer["failures"]:
        note(failure)
    return status


def _ranking(answer: Json) -> Iterable[Text]:
    artifact = next(each for each in answer["artifacts"] if each["name"] == answer["artifact"])
    yield Text(artifact_summary(artifact, answer["profile"]))
    for item in answer["items"]:
        is_drop = any(code["role"] == "drop" for code in item["code"])
        figures = f"{in_bytes(item['size']):>9}  {item['instances']:>4} ×" if item["size"] else ""
        yield columns(
            figures, (item["name"], "bold"), (place(item), "cyan"), ("drop glue" if is_drop else "", "yellow")
        )
    if others := [each["name"] for each in answer["artifacts"] if each is not artifact]:
        yield Text(f"--artifact also takes {', '.join(others)}", style="dim")


def _instances(answer: Json) -> Iterable[Text]:
    def line(code: Json) -> Node:
        role = code["role"] or "import"
        return Node(columns(f"{in_bytes(code['size']):>9}", code["name"], ("" if role == "body" else role, "yellow")))

    def node(item: Json) -> Node:
        figures = f"{counted(item['instances'], 'instance')} · {in_bytes(item['size'])}"
        name = item["name"] if len(answer["subjects"]) > 1 else ""
        said = figures if item["code"] else "no code of its own: inlined, or not linked"
        return Node(columns((item["artifact"], "bold"), name, said), [line(code) for code in item["code"]])

    return tree(heading(answer, answer["profile"]), [node(item) for item in answer["items"]])


QUESTION = Question(
    Params,
    answer,
    Command(
        "rank generic functions by the machine code that they become",
        [
            Argument("symbol", "list the instances of this function", nargs="?"),
            limit(50),
            Argument("--artifact", "the binary or shared library (default: the largest)", metavar="NAME"),
            Argument("--show", "what to list (default: generic)"),
        ],
        print_answer,
    ),
    slow=True,
    needs_build=True,
)
