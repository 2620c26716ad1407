"""Lenses say when a failed compile may have put them out of date."""

from harness.client import Client
from harness.shop import TILL, make_shop
from harness.workspaces import manifest, write_files

WORKSPACE = '[workspace]\nmembers = ["stock", "till", "apart"]\nresolver = "2"\n'


def test_only_what_a_failed_crate_can_use_is_marked(tmp_path):
    files = {"Cargo.toml": WORKSPACE, "apart/Cargo.toml": manifest("apart"), "apart/src/lib.rs": "pub fn alone() {}\n"}
    root = write_files(make_shop(tmp_path), files)
    sources = {"stock": "stock/src/lib.rs", "till": "till/src/main.rs", "apart": "apart/src/lib.rs"}
    with Client(root) as client:

        def marked():
            titles = {
                name: [x["command"]["title"] for x in client.lenses(root / file)] for name, file in sources.items()
            }
            marks = {name: {title.endswith(" · stale") for title in each} for name, each in titles.items()}
            assert all(len(each) == 1 for each in marks.values()), titles
            return {name for name, each in marks.items() if True in each}

        client.settle()
        assert marked() == set()
        client.save(root / sources["till"], f"{TILL}fn (")
        assert marked() == {"stock", "till"}
        client.save(root / sources["till"], TILL)
        assert marked() == set()
        client.save(root / "Cargo.toml", "[workspace")
        assert marked() == set(sources)
