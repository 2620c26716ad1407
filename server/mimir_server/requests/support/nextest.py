"""A selection as a filterset of cargo-nextest."""

from collections.abc import Sequence

from mimir_graph.queries.tests import Run
from mimir_wrapper.facts.stats import Stats


def filterset(runs: Sequence[Run]) -> str:
    """Nextest runs no doctests."""
    return " | ".join(_of_run(run) for run in runs if not run.doctests) or "none()"


def _of_run(run: Run) -> str:
    binary = f"binary_id(={_binary_id(run.unit)})"
    return binary if run.is_whole else f"({binary} & ({' | '.join(f'test(={name})' for name in run.names)}))"


def _binary_id(unit: Stats) -> str:
    if unit.kind in ("lib", "proc-macro"):
        return unit.package
    return f"{unit.package}::{unit.target if unit.kind == 'test' else f'{unit.kind}/{unit.target}'}"
