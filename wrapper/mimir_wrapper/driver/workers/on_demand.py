"""The last step of a run with `deps`: one worker reads the bodies of dependencies that the workspace reaches."""

from collections.abc import Callable

from mimir_wrapper.driver import disk
from mimir_wrapper.driver.home import Home
from mimir_wrapper.driver.ledger import Entry, Ledger, fact_files
from mimir_wrapper.driver.workers.pool import Answer, Reply, Workers
from mimir_wrapper.spool import Job

_ATTEMPTS = 2  # as for a unit whose worker is killed


def is_due(ledger: Ledger) -> bool:
    return ledger.reached != _basis(ledger) and any(entry.unit.on_demand for entry in ledger.entries.values())


def read_reached(job: Job, workers: Workers, next_answer: Callable[[], Answer]) -> Reply:
    for _ in range(_ATTEMPTS):
        worker = workers.idle(may_add=True)
        assert worker
        worker.start(job)
        reply = next(answer.reply for answer in iter(next_answer, None) if answer.worker is worker)
        worker.job = None
        if not reply.died:
            break
        workers.drop(worker)
    return reply


def enter(reply: Reply, ledger: Ledger, home: Home) -> list[Entry]:
    """Returns the entries that have changed."""
    changed = []
    for stats in reply.dependencies:
        old, signature = ledger.entries[stats.unit], disk.signature(fact_files(home.dump, stats.stem))
        if (old.stats, old.signature) != (stats, signature):
            changed.append(Entry(old.unit, old.inputs, stats, signature, old.invocation))
            ledger.entries[stats.unit] = changed[-1]
    ledger.reached = _basis(ledger)
    return changed


def _basis(ledger: Ledger) -> str:
    return disk.digest(sorted((name, entry.signature) for name, entry in ledger.entries.items()))
