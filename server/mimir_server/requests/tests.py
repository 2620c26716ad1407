"""`mimir/tests` and `mimir tests`"""

import shlex
from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.text import Text

from mimir_server.requests.support.declaration import SYMBOL, WHY, Argument, Command, Question, limit
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.terminal.output import heading, show, tree
from mimir_server.terminal.witness import with_possible, witnessed_node
from mimir_server.text.documents import Json
from mimir_server.wording import counted
from mimir_wrapper.facts.kinds import FUNCTIONS
from mimir_wrapper.indexer import Options

if TYPE_CHECKING:
    from mimir_graph.queries.tests import Run


class Params(Subject, frozen=True):
    possible: bool = True
    limit: Limit = 500


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.tests import tests

    symbols = subjects(view, params, FUNCTIONS)
    found, runs = tests(view.snapshot, symbols, possible=params.possible, limit=params.limit)
    items = (witnessed(view, test) for test in found.items)
    gaps = completeness.of_tests(view.snapshot, symbols)
    return view.answer(symbols, items, found.total, gaps, possible=found.possible, runs=commands(view, runs))


def commands(view: View, runs: "tuple[Run, ...]") -> list[Json]:
    return [{"cwd": str(view.published.root), "args": _arguments(run, view.published.options)} for run in runs]


def _arguments(run: "Run", options: Options) -> list[str]:
    """Cargo's arguments. The features are the unit's own, since those of the settings may be another package's."""
    from mimir_graph.snapshot import features_of

    unit = run.unit
    arguments = ["test", f"--package={unit.package}@{unit.version}"]
    arguments.append("--lib" if unit.kind in ("lib", "proc-macro") else f"--{unit.kind}={unit.target}")
    features = [feature for feature in features_of(unit) if feature != "default"]
    if features:
        arguments.append(f"--features={','.join(features)}")
    if options.no_default_features and "default" not in features_of(unit):
        arguments.append("--no-default-features")
    if options.target:
        arguments.append(f"--target={options.target}")
    return [*arguments, "--", "--exact", *run.names] if run.names else arguments


def print_answer(args: Namespace, answer: Json) -> int:
    def render(answer: Json) -> Iterable[Text]:
        if args.commands:
            return [Text(shlex.join(["cargo", *each["args"]])) for each in answer["runs"]]
        summary = counted(answer["total"], "test")
        nodes = [witnessed_node(item | {"test": False}, args.why) for item in answer["items"]]
        return tree(heading(answer, with_possible(summary, answer) if args.possible else summary), nodes)

    return show(args, answer | {"total": 0} if args.commands and not args.json else answer, render)


QUESTION = Question(
    Params,
    answer,
    Command(
        "list the tests that reach a function, in any crate",
        [
            SYMBOL,
            limit(),
            WHY,
            Argument("--evidenced", "leave out the tests that only possibly reach it", "possible"),
            Argument("--commands", "print only the cargo commands that run those tests"),
        ],
        print_answer,
    ),
    slow=True,
    in_package=True,
)
