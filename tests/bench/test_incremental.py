"""The workings of the check that an incremental index equals a clean one."""

from bench.incremental.compare import differences
from bench.incremental.session import run_session
from mimir_graph.load.loader import Loader
from mimir_wrapper.indexer import Indexer, Options


def test_a_session_finds_no_difference_but_would_see_one(bank, tmp_path):
    root = tmp_path / "edited"
    outcome = run_session(bank, root, seed=1, edits=6)
    assert (len(outcome.edits), outcome.comparisons, outcome.differences) == (6, 1, [])

    source = root / "teller/src/main.rs"
    source.write_text(source.read_text() + "fn late() { main() }\n")
    with (
        Indexer(root, Options(target_dir="target/live")) as live,
        Indexer(root, Options(target_dir="target/clean")) as old,
    ):
        found = differences(Loader().load(live.dump, live.run().stems), Loader().load(old.dump, old.last_run().stems))
    assert any(line.startswith("extra") and "late()." in line and "main()." in line for line in found)
