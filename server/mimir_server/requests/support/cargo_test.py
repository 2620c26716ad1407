"""The `cargo test` commands that run the tests of an answer, with the features that the index had."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json
from mimir_wrapper.indexer import Indexer

if TYPE_CHECKING:
    from mimir_graph.queries.tests import Run

_MOST_NAMES = 20  # to spell out where they are all of a target's
_FOR_ANY_PACKAGE = ("--release", "--locked", "--offline", "--frozen")


def commands(view: View, runs: "Sequence[Run]") -> list[Json]:
    return [{"cwd": str(view.published.root), "args": _arguments(view, run)} for run in runs]


def for_all(view: View, *arguments: str) -> Json:
    """A command of cargo's for the whole workspace."""
    return {"cwd": str(view.published.root), "args": [*arguments, "--workspace", *_given(view)]}


def _arguments(view: View, run: "Run") -> list[str]:
    unit, options, memo = run.unit, view.published.options, view.published.memo
    if (key := (commands, unit.unit)) not in memo:
        with Indexer(view.published.root, options) as indexer:
            memo[key] = indexer.lacking_features(unit)
    library = "--doc" if run.doctests else "--lib"
    target = library if unit.kind in ("lib", "proc-macro") else f"--{unit.kind}={unit.target}"
    lacking = memo[key]
    arguments = _of_workspace(view, run, target) if lacking is None else _of_package(view, run, target, lacking)
    is_shorter = run.is_whole and lacking is not None and len(run.names) > _MOST_NAMES
    return ["test", *arguments, "--", "--exact", *run.names] if run.names and not is_shorter else ["test", *arguments]


def _of_package(view: View, run: "Run", target: str, lacking: list[str]) -> list[str]:
    """The features are the unit's own, since those of the settings may be another package's."""
    from mimir_graph.snapshot import features_of

    unit, options = run.unit, view.published.options
    arguments, own = [f"--package={unit.package}@{unit.version}", target], features_of(unit)
    if features := [*(feature for feature in own if feature != "default"), *lacking]:
        arguments.append(f"--features={','.join(features)}")
    if "--no-default-features" in options.cargo_arguments() and "default" not in own:
        arguments.append("--no-default-features")
    arguments += [f"{name}={each}" for name in ("--target", "--profile") for each in options.values_of(name)]
    return [*arguments, *(word for word in options.extra_args if word in _FOR_ANY_PACKAGE), *options.config_arguments()]


def _of_workspace(view: View, run: "Run", target: str) -> list[str]:
    """Only a build of the whole workspace turns on what one member asks of another's indirect dependency."""
    from mimir_graph.queries.support.namesakes import packages_also_run

    others = [f"--exclude={package}" for package in packages_also_run(view.snapshot, run.unit, run.names)]
    return ["--workspace", *others, target, *_given(view)]


def _given(view: View) -> list[str]:
    return [word for word in view.published.options.cargo_arguments() if word not in ("--workspace", "--all-targets")]
