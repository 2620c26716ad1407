"""Whether a function's MIR is that of HEAD. It says nothing unless a record was compiled as the snapshot was."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from mimir_graph.history.lake import Lake, Record
from mimir_graph.history.portable import unit_label
from mimir_graph.history.sides import Hashes, differs
from mimir_graph.history.stored import Damaged, Unusable
from mimir_graph.queries.mir import mir
from mimir_graph.results import Symbol
from mimir_server.errors import Refusal
from mimir_server.history.recording import History
from mimir_server.indexing.health import unit_name
from mimir_server.requests.support.view import View
from mimir_wrapper.facts import moniker
from mimir_wrapper.indexer import Indexer, SetupError

_log = logging.getLogger(__name__)


def against_head(view: View, symbols: Sequence[Symbol]) -> str | None:
    try:
        history, record = _recorded_head(view)
        recorded = _hashes(history.lake.path, record.id) if record else {}
    except (Refusal, SetupError, Unusable, Damaged, OSError) as error:
        _log.debug("No comparison with HEAD: %s", error)
        return None
    snapshot, verdicts = view.snapshot, set()
    for symbol in symbols:
        body, node = mir(snapshot, symbol, limit=0), snapshot.node(symbol.id)
        if record is None or body is None or node is None:
            return None
        stats = snapshot.units[snapshot.nodes["unit"][node]]
        lacking = unit_name(stats) in (failure.unit for failure in record.failures)
        if stats.failed or lacking or f" {stats.compiler} " not in record.compiler:
            return None
        then = recorded.get(moniker.stable(symbol.id))
        verdicts.add(then and differs(then, {unit_label(stats): {body.exact}}))
    said = "is not in" if verdicts == {None} else "is the same as at" if verdicts == {False} else "differs from"
    return f"As last saved, its MIR {said} HEAD ({record.commit[:7]})" if record else None


def _recorded_head(view: View) -> tuple[History, Record | None]:
    memo = view.published.memo
    if History not in memo:
        with Indexer(view.published.root, view.published.options) as indexer:
            made = History(indexer)
            _ = made.today  # while the indexer is open
        memo[History] = made
    history: History = memo[History]
    commit = history.repository.commit("HEAD")
    key = History, commit, *sorted(history.lake.ids(commit))
    if key not in memo:
        memo[key] = history.comparable(commit)
    return history, memo[key]


@lru_cache(maxsize=4)
def _hashes(path: Path, name: str) -> dict[str, Hashes]:
    lake, found = Lake(path), defaultdict[str, Hashes](dict)
    rows = lake.fold(lake.record(name), "nodes".__eq__, ("unit", "parent", "exact"))["nodes"]
    for row in rows.drop_null().to_pylist():
        found[moniker.stable(row["parent"])].setdefault(row["unit"].partition(" #")[0], set()).add(row["exact"])
    return dict(found)
