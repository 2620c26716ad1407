"""Less MIR than the index has: a cap on each body's blocks, fingerprints alone, or none."""

from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from mimir_wrapper.dump.request import Mir
from mimir_wrapper.facts import moniker, payload
from mimir_wrapper.facts.files import read_batches, read_table
from mimir_wrapper.facts.kinds import NodeKind


class Trimmed:
    """One unit. A function and each closure in it are a body each, and hashes stay those of the whole."""

    def __init__(self, dump: Path, stem: str, mir: Mir, cap: int) -> None:
        self._dump, self._stem = dump, stem
        self._payloads: dict[str, str] = {}
        self._dropped: list[str] = []
        self.lengths: list[int] = []  # of every body, in blocks
        for batch in read_batches(dump, stem, "nodes"):
            bodies = batch.select(["id", "parent", "ty"]).filter(pc.equal(batch["kind"], NodeKind.MIR_BODY.value))
            for key, function, text in zip(*bodies.to_pydict().values(), strict=True):
                entries = payload.decode_body(text)
                kept = self._first(entries, cap)
                if len(kept) < len(entries):
                    self._payloads[key] = payload.encode_body([_within(entry, kept) for entry in kept.values()])
                rows = {} if mir in (Mir.OFF, Mir.FINGERPRINT) else kept
                self._dropped += [
                    moniker.mir_block(function, entry.name) for entry in entries if entry.name not in rows
                ]
                if mir == Mir.OFF:
                    self._dropped.append(key)

    @property
    def differs(self) -> bool:
        return bool(self._dropped)

    def batches(self, table: str) -> list[pa.RecordBatch]:
        """Of the nodes or the edges."""
        rows, dropped = read_table(self._dump, self._stem, table), pa.array(self._dropped, pa.string())
        for column in ("id",) if table == "nodes" else ("source", "target"):
            rows = rows.filter(pc.invert(pc.is_in(rows[column], dropped)))
        kept = [batch for batch in rows.to_batches() if len(batch)]
        return [*map(self._with_payloads, kept)] if table == "nodes" and self._payloads else kept

    def _first(self, entries: list[payload.BlockEntry], cap: int) -> dict[str, payload.BlockEntry]:
        seen = Counter[str]()
        kept = {}
        for entry in entries:
            seen[body := entry.name.rpartition(".")[0]] += 1
            if not cap or seen[body] <= cap:
                kept[entry.name] = entry
        self.lengths += seen.values()
        return kept

    def _with_payloads(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        capped = pa.array(map(self._payloads.get, batch["id"].to_pylist()), pa.string())
        return batch.set_column(batch.schema.get_field_index("ty"), "ty", pc.coalesce(capped, batch["ty"]))


def _within(entry: payload.BlockEntry, kept: dict[str, payload.BlockEntry]) -> payload.BlockEntry:
    return entry._replace(successors=tuple(name for name in entry.successors if name in kept))
