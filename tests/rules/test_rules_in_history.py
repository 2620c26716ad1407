"""A rule that reads statements needs them at the earlier commit too."""

from harness.workspaces import manifest
from history.repository import Repository

FILES = {
    ".gitignore": "target\n",
    "Cargo.toml": manifest("app"),
    "mimir.toml": '[[gate]]\nname = "guarded"\nsink = ["app::put"]\nafter = ["app::allowed"]\n',
    "src/main.rs": "fn allowed() -> bool { true }\nfn put() {}\nfn main() { if allowed() { put() } }\n",
}


def test_a_diff_shows_that_a_guard_no_longer_counts(tmp_path):
    repository = Repository(tmp_path, FILES)
    repository.commit("base")
    repository.edit("src/main.rs", ("if allowed() { put() }", "allowed(); put()"))
    assert [item["name"] for item in repository.json("diff")["bypasses"]["items"]] == ["main"]
    assert repository.json("check", "--at", "base")["total"] == 0
