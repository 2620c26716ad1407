"""The `source_text` nodes. Together they cover every token that a unit compiles."""

from enum import StrEnum
from typing import NamedTuple

# Marks among the names.
IMPORTING = "use"  # the item has imports of its own
MEASURED = "@"  # before a name in `size_of`, `align_of` or `offset_of!`, or one that is cast
ANY_LAYOUT = "@*"  # it measures or transmutes a type that it does not name there
ANY_CAST = "@as"  # a macro casts its argument


class Part(StrEnum):
    ITEM = "item"  # its tokens, without those of the items inside it and of the next two parts
    IMPORTS = "imports"  # the `use` declarations of a module
    INVOCATIONS = "invocations"  # the macros that are invoked where the items of a module, impl or trait stand
    ORIGIN = "origin"  # of an item that a macro made: the invocation, or the item under the attribute


class SourceText(NamedTuple):
    """Its fields are the columns `parent`, `name`, `fingerprint` and `ty`."""

    owner: str
    part: str
    digest: str
    # With spaces between: `LIMIT`, `Mode::Fast`, `log!`, and in a macro `.method`. For imports `Short=a::b::Long` and
    # `*=a::b`, after `pub:` if the declaration has a visibility.
    names: str
