"""`mimir/tests` and `mimir tests`"""

from argparse import Namespace
from collections.abc import Iterable, Sequence

from rich.text import Text

from mimir_graph.results import Symbol
from mimir_server.requests.support import traced
from mimir_server.requests.support.cargo_test import commands
from mimir_server.requests.support.caveats import with_age
from mimir_server.requests.support.declaration import SYMBOL, WHY, Argument, Command, Question, limit
from mimir_server.requests.support.params import Limit
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.terminal.output import heading, note, shell_command, show, tree
from mimir_server.terminal.witness import with_possible, witnessed_node
from mimir_server.text.documents import Json
from mimir_server.wording import counted, listed
from mimir_wrapper.facts.kinds import FUNCTIONS


class Params(traced.Traced, frozen=True):
    possible: bool = True
    limit: Limit = 500


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.tests import tests

    symbols = subjects(view, params, FUNCTIONS)
    if params.ran:
        return _that_ran(view, params, symbols)
    found, runs, by_names = tests(view.snapshot, symbols, possible=params.possible, limit=params.limit)
    items = (witnessed(view, test) for test in found.items)
    gaps = completeness.of_tests(view.snapshot, symbols)
    answer = view.answer(
        symbols, items, found.total, gaps, possible=found.possible, widened=found.widened, runs=commands(view, runs)
    )
    return with_age(view.snapshot, answer) if by_names else answer


def _that_ran(view: View, params: Params, symbols: Sequence[Symbol]) -> Json:
    from mimir_graph.trace.questions import tests_that_ran

    ran = traced.required(view, params.trace)
    found, runs = tests_that_ran(ran, symbols, params.limit)
    items = (witnessed(view, test) for test in found.items)
    more = {"possible": 0, "widened": (), "runs": commands(view, runs), "trace": traced.described(ran)}
    answer = traced.doubted(view.answer(symbols, items, found.total, (), **more), ran, symbols)
    if not any(command.startswith("test") for command in ran.trace.header.commands):
        answer["incomplete"] = f"The trace {ran.trace.name} is not of `cargo test`."
    return answer


def print_answer(args: Namespace, answer: Json) -> int:
    def render(answer: Json) -> Iterable[Text]:
        if args.commands:
            return [Text(shell_command(each)) for each in answer["runs"]]
        summary = counted(answer["total"], "test") + " ran it" * args.ran
        nodes = [witnessed_node(item | {"test": False}, args.why) for item in answer["items"]]
        return tree(heading(answer, with_possible(summary, answer) if args.possible else summary), nodes)

    if not args.commands or args.json:
        return show(args, answer, render)
    status = show(args, answer | {"total": 0}, render)
    if ignored := [item["name"] for item in answer["items"] if item.get("ignored")]:
        note(f"Under #[ignore], and run only with `--include-ignored` at the end of the command: {listed(ignored)}.")
    return status


QUESTION = Question(
    Params,
    answer,
    Command(
        "list the tests that reach a function or depend on a const or type, in any crate",
        [
            SYMBOL,
            limit(),
            WHY,
            Argument("--evidenced", "leave out the tests that only possibly reach it", "possible"),
            Argument("--commands", "print only the cargo commands that run those tests"),
            *traced.RAN,
        ],
        print_answer,
    ),
    slow=True,
    in_package=True,
)
