import tomllib

from bench.assemble import member_manifest
from bench.catalog import Workspace

MANIFEST = """\
[package]
name = "sample"

[lib]
test = true

[[test]]
name = "published"

[[bench]]
name = "left_out"
path = "benches/left_out.rs"

[profile.release]
debug = 1
"""


def test_a_member_keeps_only_the_targets_that_it_has_files_for(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/published.rs").touch()
    manifest = tomllib.loads(member_manifest(MANIFEST, tmp_path, Workspace(())))
    assert manifest == {"package": {"name": "sample"}, "lib": {"test": True}, "test": [{"name": "published"}]}


def test_a_workspace_without_tests_builds_no_harness(tmp_path):
    manifest = tomllib.loads(member_manifest(MANIFEST, tmp_path, Workspace((), tests=False)))
    assert manifest == {"package": {"name": "sample"}, "lib": {"test": False, "bench": False}}
