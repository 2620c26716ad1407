"""`<stem>.stats.json`: what a unit is, and how complete its facts are. Written last, so it marks a whole unit."""

import msgspec

from mimir_wrapper.facts.kinds import Origin

FORMAT_VERSION = 1
SOURCES_DIR = "sources"  # `<dump>/sources/<revision>`: the UTF-8 text that positions refer to
LIBRARY_DIR = "library"  # `<dump>/library/<stem>.symbols.arrow`: declarations of crates outside the workspace


class Stats(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT_VERSION
    stem: str  # `<crate>@<version>-<hash>`
    unit: str  # `<crate>-<hash>`, as cargo names its artifacts
    crate: str
    package: str
    version: str
    kind: str  # lib, proc-macro, bin, test, example, bench or build-script
    target: str  # cargo's name for the target
    origin: Origin = Origin.LOCAL  # or LIBRARY, for a dependency
    harness: bool  # compiled with `--test` or `--cfg test`
    compiler: str  # `1.95.0`
    cfg: list[str]  # the unit's own `--cfg` values: `test`, `feature="x"`
    dependencies: list[str]  # the stems of the workspace units that it is compiled against
    libraries: list[str]  # the stems in LIBRARY_DIR that its facts rest on
    sources: dict[str, str]  # file -> revision, a hash of the text
    compiled_ns: int  # when the compile of those revisions began; of two units, the later has the newer text
    declarations: str  # a hash of the symbols table
    content: str = ""  # a hash of what its tables were made from
    failed: bool = False  # its last compile failed, so some or all of its facts are older
    bodies: int = 0
    callees: int = 0
    workspace_callees: int = 0
    # Each list holds one line of text per loss.
    missing_bodies: list[str] = []
    stale_bodies: list[str] = []  # did not compile, and keep their last facts
    unparsed_lines: list[str] = []
    unresolved_callees: list[str] = []  # in the workspace
    unresolved_paths: list[str] = []  # types, fields, and callees outside the workspace
    gaps: dict[str, list[str]] = {}  # a function's moniker -> the losses above that lie in it
    errors: list[str] = []  # what could not be read or run, so that any of its facts may be missing
    warnings: list[str] = []  # such as a compiler newer than any that we know
    disabled: dict[str, str] = {}  # file -> the identifiers in code that cfg removed from it, with spaces between
    unread: dict[str, str] = {}  # where a module that was not compiled may be -> a hash of the file, or "" if none
    included: dict[str, str] = {}  # each other file that rustc read, as for `include_str!` -> a hash of it
    examples: str = ""  # the words in the Markdown files among those, which can hold doctests
    table_macros: bool = False  # its macros can put `mimir::table` on another crate's functions
    # What the last extraction did.
    parsed_bodies: int = 0
    declarations_pass: bool = False
    seconds: float = 0.0
    # Only in a copy that `cargo mimir-dump` wrote.
    repo: str = ""
    sha: str = ""
    mir_max_blocks: int = 0  # of its longest body
    mir_bodies_capped: int = 0
    mir_blocks_capped: int = 0

    @property
    def in_workspace(self) -> bool:
        return self.origin == Origin.LOCAL

    def has_tables_of(self, other: "Stats") -> bool:
        """As after a compile that only a change in another crate has caused."""
        made_from = self.content, self.sources, self.failed
        return bool(self.content) and made_from == (other.content, other.sources, other.failed)
