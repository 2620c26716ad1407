"""`left-out.json`: code that can use the workspace's, and has no facts. Importing this does not import pyarrow."""

import msgspec

LEFT_OUT_FILE = "left-out.json"


class LeftOut(msgspec.Struct, frozen=True):
    unit: str  # for people, as in a failure: `app (example "demo")`
    reason: str
    names: tuple[str, ...]  # the words in its source
    hides_tests: bool = False  # `cargo test` can run it with the features that were indexed
