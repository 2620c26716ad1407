"""The benchmark workspaces: which published crates make each one, and what is run and edited in it."""

from dataclasses import dataclass
from typing import NamedTuple


class Spot(NamedTuple):
    """A function to edit."""

    file: str
    header: str  # the end of its first line, which stands once in the file


class Spots(NamedTuple):
    leaf: Spot  # in a crate that no other depends on
    shared: Spot  # in a crate with many dependents
    long_file: str  # about 2,000 lines


@dataclass(frozen=True)
class Workspace:
    crates: tuple[str, ...]  # `name@version`; the first one's published lock file pins the dependencies
    own_prefix: str | None = None  # packages in that lock file with this prefix become members too
    tests: bool = True  # false where the crates are published without their tests' dependencies
    without: tuple[str, ...] = ()  # folders that need a nightly compiler or files that were not published
    # Recorded beside the tests. Each runs in the workspace's root, and `{port}` is a free port on loopback.
    service: str | None = None  # listens on that port while the commands run
    commands: tuple[str, ...] = ()
    spots: Spots | None = None  # for the speed benchmark
    least_precision: float = 0.9  # of reach, against the compiler's own references
    most_width: float = 1.5  # of reach with possible links, likewise


WORKSPACES = {
    "ripgrep": Workspace(
        (
            "ripgrep@13.0.0",
            "globset@0.4.7",
            "grep@0.2.8",
            "grep-cli@0.1.6",
            "grep-matcher@0.1.5",
            "grep-printer@0.1.6",
            "grep-regex@0.1.9",
            "grep-searcher@0.1.8",
            "ignore@0.4.18",
        ),
        without=("globset/benches",),
        commands=(
            "rg -j1 -n -C2 --color=always --heading Sink grep-printer",
            "rg -j2 -i -w --stats -t rust matcher grep-matcher grep-cli",
            "rg --json -A1 -e unsafe -e mmap grep-searcher",
            "rg -j1 -U -o -r [$1] --column --mmap 'fn (new)\\(\\s+' grep-regex",
            "rg -c -v -F --sort path -g *.toml -g !tests/** version ripgrep grep",
            "rg -j2 --files --hidden --max-depth 2 --max-filesize 20K ignore",
            "rg -j1 --files --sortr modified --debug globset",
            "rg -l -S -z -E utf-16le --crlf glob globset",
            "rg --vimgrep -M40 --max-columns-preview --trim -b -m3 --colors match:fg:blue impl grep-cli",
            "rg --pre cat --pre-glob *.md --passthru -x '### License' grep",
            "rg --type-add note:*.txt --type-list",
            "rg ( missing",
        ),
        spots=Spots(
            Spot("ripgrep/crates/core/search.rs", "subject: &Subject) -> io::Result<SearchResult> {"),
            Spot("grep-matcher/src/lib.rs", "pub fn with_end(&self, end: usize) -> Match {"),
            "ignore/src/walk.rs",
        ),
    ),
    "async": Workspace(
        ("mini-redis@0.4.1", "bb8@0.8.6"),
        service="mini-redis-server --port {port}",
        commands=(
            "mini-redis-cli --host 127.0.0.1 --port {port} set colour green 60000",
            "mini-redis-cli --host 127.0.0.1 --port {port} get colour",
            "mini-redis-cli --host 127.0.0.1 --port {port} get nothing",
        ),
    ),
    "formats": Workspace(
        ("csv@1.3.1", "csv-core@0.1.12", "toml@0.5.11", "bincode@1.3.3", "serde_urlencoded@0.7.1"),
        without=("csv/benches", "csv/examples", "csv/tests", "csv-core/benches"),
        least_precision=0.75,
        most_width=2.5,
    ),
    "generics": Workspace(
        ("nom@7.1.3", "indexmap@2.7.1", "either@1.13.0"),
        without=("indexmap/benches",),
        least_precision=0.8,
        most_width=2.5,
    ),
    "rayon": Workspace(("rayon@1.10.0",)),
    "typenum": Workspace(("typenum@1.17.0",)),
    "large": Workspace(
        ("ra_ap_rust-analyzer@0.0.266",),
        own_prefix="ra_ap_",
        tests=False,
        spots=Spots(
            Spot("ra_ap_rust-analyzer/src/main_loop.rs", "fn handle_event(&mut self, event: Event) {"),
            Spot("ra_ap_ide_db/src/search.rs", "pub fn all(self) -> UsageSearchResult {"),
            "ra_ap_hir_ty/src/infer.rs",
        ),
    ),
}

# Quick to build and to test, for the checks that do so hundreds of times.
SMALL_WORKSPACES = {
    "semver": Workspace(("semver@1.0.25",), without=("semver/benches",)),
    "xml": Workspace(("roxmltree@0.18.1", "xmlparser@0.13.6"), without=("roxmltree/examples", "xmlparser/examples")),
    "csv-core": Workspace(("csv-core@0.1.12",), without=("csv-core/benches",)),
}
