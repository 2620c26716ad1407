"""Where a commit was checked out to be recorded changes no function."""

from harness.workspaces import manifest
from history.repository import Repository

LIB = """
pub fn data() -> &'static str { concat!(env!("CARGO_MANIFEST_DIR"), "/data") }
pub fn manifest() -> &'static str { env!("CARGO_MANIFEST_PATH") }
pub fn formats(name: &str) -> String { format!("{}/{name}", env!("CARGO_MANIFEST_DIR")) }
pub fn out() -> &'static str { env!("OUT_DIR") }
pub fn top() -> &'static str { env!("TOP") }
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
include!(concat!(env!("OUT_DIR"), "/made.rs"));
pub fn looks_like_a_build() -> &'static str { concat!("/opt/mimir/", "debug") }
"""
BUILD = """
fn main() {
    let here = std::env::current_dir().unwrap();
    println!("cargo:rustc-env=TOP={}", here.parent().unwrap().display());
    let made = format!("pub fn made() -> &'static str {{ {:?} }}", here.join("assets"));
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", made).unwrap();
}
"""
FILES = {
    ".gitignore": "target\n",
    "app/Cargo.toml": manifest("app", '[workspace]\nmembers = ["../beside"]\n'),
    "app/build.rs": BUILD,
    "app/src/lib.rs": LIB,
    "app/src/main.rs": "fn main() {}",
    "app/tests/it.rs": '#[test] fn it() { let _ = (env!("CARGO_BIN_EXE_app"), env!("CARGO_TARGET_TMPDIR")); }',
    "beside/Cargo.toml": manifest("beside", 'workspace = "../app"\n'),
    "beside/src/lib.rs": 'pub fn beside() -> [&\'static str; 2] { [env!("CARGO_MANIFEST_DIR"), file!()] }',
}


def test_only_a_change_of_the_code_shows(tmp_path):
    repository = Repository(tmp_path.resolve() / "Jo's café\N{COMBINING ACUTE ACCENT}", FILES)
    repository.commit("base")

    def changed():
        return sorted(item["name"] for item in repository.json("diff", "-C", "app")["functions"]["items"])

    assert changed() == []
    repository.edit("app/src/lib.rs", ("/data", "/other"), ("{}/{name}", "{}/x/{name}"), ("/opt/", "/usr/"))
    assert changed() == ["data", "formats", "looks_like_a_build"]
