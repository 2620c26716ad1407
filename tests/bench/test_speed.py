"""The speed benchmark's own workings. Nothing here looks at how long anything took."""

from bench.catalog import Spot, Spots, Workspace
from bench.speed.figures import Part, Plan
from bench.speed.measure import measure
from bench.speed.targets import Row, p99, rows

SPOTS = Spots(
    Spot("teller/src/main.rs", "fn pay_bonus(ledger: &mut Ledger) {"),
    Spot("ledger/src/lib.rs", "pub fn deposit(&mut self, to: &str, amount: Money) {"),
    "ledger/src/journal.rs",
)


def sources(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_each_edit_is_seen_and_the_workspace_is_left_alone(bank, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(bank.parent / "unused"))  # the benchmark sets it too
    before = sources(bank)
    parts = frozenset(Part) - {Part.START, Part.CALLERS, Part.LENSES, Part.BUSY, Part.MEMORY}
    plan = Plan(parts, repeats=1, starts=1, colds=1, queries=1, saves=1)
    figures = measure(bank, Workspace((), spots=SPOTS), plan)
    assert [len(figures.mimir[part]) for part in (Part.BODY, Part.SHARED, Part.FIELD)] == [1, 1, 1]
    assert len(list(rows(figures, plan))) == 11
    assert [each.cores for each in figures.cores if 0 < each.critical_path <= each.mimir] == [8, 16]
    assert sources(bank) == before


def test_a_row_counts_the_allowance():
    assert Row("edit", 1.49, 1, "cargo", 1.3, 0.2).cells()[3:] == ("1.49", "≤ 1.3 × + 0.2 s", "yes")
    assert Row("query", 0.02, 0.3, "peer", 1 / 30).cells()[1:] == (
        "20.0 ms",
        "peer: 0.30 s",
        "0.0667",
        "≤ 1/30",
        "**no**",
    )


def test_the_99th_percentile_is_by_nearest_rank():
    assert p99(range(1, 201)) == 198
    assert p99([7]) == 7
