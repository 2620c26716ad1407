"""The copy of a commit that is compiled."""

from harness.workspaces import manifest, write_files
from history.repository import Repository
from mimir_server.history import git
from mimir_server.history.checkout import Checkout


def test_it_holds_the_commit_with_its_submodules_and_today_s_untracked_configuration(tmp_path, monkeypatch):
    app = Repository(tmp_path, {"Cargo.toml": manifest("app"), "gone.rs": "", ".gitignore": ".cargo\n"})
    inner = Repository(tmp_path / "inner", {"lib.rs": "old"})
    inner.commit("old")
    first = app.commit("first")
    inner.edit("lib.rs", ("old", "new"))
    inner.commit("new")
    app.git("rm", "gone.rs")
    second = app.commit("second")
    write_files(tmp_path, {".cargo/config.toml": "", "untracked.rs": ""})
    index = (tmp_path / ".git/index").read_bytes()
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / ".git/index"))  # as in a hook

    checkout = Checkout(git.Repository(tmp_path))
    for commit, text, more in ((first, "old", {"gone.rs"}), (second, "new", set())):
        assert checkout.switch(commit) == []
        assert {path.name for path in checkout.root.iterdir()} == {
            *(".git", ".gitignore", ".cargo", "Cargo.toml", "inner"),
            *more,
        }
        assert (checkout.root / "inner/lib.rs").read_text() == text
    assert (tmp_path / ".git/index").read_bytes() == index

    (tmp_path / "inner/.git").rename(tmp_path / "inner/away")
    assert checkout.switch(first) == ["inner"]
    assert not (checkout.root / "inner").exists()
