"""`mimir/tests`"""

from mimir_graph.queries.tests import Run, tests
from mimir_graph.snapshot import features_of
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS
from mimir_wrapper.indexer import Options

SLOW = True


class Params(Subject, frozen=True):
    possible: bool = True
    limit: Limit = 500


def answer(view: View, params: Params) -> Json:
    symbols = subjects(view, params, FUNCTIONS)
    found, runs = tests(view.snapshot, symbols, possible=params.possible, limit=params.limit)
    items = (witnessed(view, test) for test in found.items)
    return view.answer(symbols, items, found.total, possible=found.possible, runs=commands(view, runs))


def commands(view: View, runs: tuple[Run, ...]) -> list[Json]:
    return [{"cwd": str(view.published.root), "args": _arguments(run, view.published.options)} for run in runs]


def _arguments(run: Run, options: Options) -> list[str]:
    """Cargo's arguments. The features are the unit's own, since those of the settings may be another package's."""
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
