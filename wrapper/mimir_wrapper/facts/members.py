"""`members.json`: what the manifests say of the workspace's packages. Importing this does not import pyarrow."""

import msgspec

MEMBERS_FILE = "members.json"


class Member(msgspec.Struct, frozen=True):
    name: str
    folder: str  # from the workspace's root; `.` for the root itself
    published: bool | None  # None if the manifest neither forbids it nor has what a registry asks for
    doctests: bool  # `cargo test` runs those of its library
    untested: tuple[str, ...] = ()  # the targets that `cargo test` passes over, as `bench speed`
