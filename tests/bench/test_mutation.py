"""The mutation check, on a crate of a few lines."""

from bench.mutation.mutants import BODY, mutants
from bench.mutation.trial import trials
from bench.questions.scratch import Scratch
from harness.workspaces import manifest, write_files

LIB = """
    #[derive(PartialEq, PartialOrd)]
    pub enum Level { Low, High }
    pub fn is_small(n: u8) -> bool { n < 9 }
    #[test] fn small() { assert!(is_small(1)) }
    #[test] fn ordered() { assert!(Level::Low < Level::High) }
    """


def test_a_change_is_caught_by_the_one_test_that_it_selects(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    files = {"Cargo.toml": '[workspace]\nmembers = ["app"]', "app/Cargo.toml": manifest("app"), "app/src/lib.rs": LIB}
    root = write_files(tmp_path / "tiny", files)
    made = list(mutants(root, ["app/src/lib.rs"], 0))
    chosen = [each for each in made if (each.kind, each.text) in ((BODY, ">="), ("order of variants", "High, Low"))]
    with trials(Scratch(root, "mutation")) as trial:
        outcomes = [trial.run(mutant) for mutant in chosen]
    assert [(each.selected, each.is_caught, each.missed) for each in outcomes] == [(1, True, [])] * 2
