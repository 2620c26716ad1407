"""The vocabulary of the fact tables. Values are stored as these strings."""

from enum import StrEnum


class NodeKind(StrEnum):
    CRATE = "crate"
    MODULE = "module"
    STRUCT = "struct"
    ENUM = "enum"
    UNION = "union"
    VARIANT = "variant"
    FIELD = "field"
    TRAIT = "trait"
    IMPL = "impl"
    TYPE_ALIAS = "type_alias"
    MACRO = "macro"
    FN = "fn"
    METHOD = "method"
    TRAIT_METHOD = "trait_method"
    CLOSURE = "closure"  # async blocks and the bodies of async functions too
    CONST = "const"
    STATIC = "static"
    PARAM = "param"
    RET = "ret"
    MIR_BODY = "mir_body"
    MIR_BLOCK = "mir_block"
    SOURCE_TEXT = "source_text"  # some tokens of an item, as a hash and their names
    FEATURE = "feature"
    CFG = "cfg"  # any other configuration option: `unix`, `target_os = "linux"`
    CFG_GATED_OUT = "cfg_gated_out"  # a stub for an item that cfg removed from this unit
    TABLE = "table"
    BAD_ATTRIBUTE = "bad_attribute"  # a `mimir::` attribute that says nothing usable
    MONO_INSTANCE = "mono_instance"  # a symbol of a linked artifact, compiled from a known function
    FFI_IMPORT = "ffi_import"  # a symbol that the artifact leaves to the loader
    UNMATCHED = "unmatched"  # a symbol of the artifact that no known function accounts for


FUNCTIONS = frozenset({NodeKind.FN, NodeKind.METHOD, NodeKind.TRAIT_METHOD})


class EdgeKind(StrEnum):
    CONTAINS = "CONTAINS"  # parent -> child
    CALLS = "CALLS"  # body -> callee; the trait's own method at a dyn or generic site
    REFERS_FN = "REFERS_FN"  # body -> a function or closure used as a value, or a static or const that it uses
    IMPLEMENTS = "IMPLEMENTS"  # impl -> trait
    FOR_TYPE = "FOR_TYPE"  # impl -> struct, enum or union
    USES_TYPE = "USES_TYPE"  # item -> a type or trait in its signature or locals, or a variant that it makes
    CASTS = "CASTS"  # body -> an enum that it casts to an integer
    READS_FIELD = "READS_FIELD"  # body -> field
    WRITES_FIELD = "WRITES_FIELD"  # body -> field
    CFG_SUCC = "CFG_SUCC"  # block -> block
    DISPATCH = "DISPATCH"  # sites only, with an obligation and no target: drops, coercions and calls through pointers
    GATED_BY = "GATED_BY"  # item -> a feature or other option in its cfg predicate
    EXPANDS = "EXPANDS"  # macro -> an item that it made
    DEPENDS_ON = "DEPENDS_ON"  # crate -> a crate that it is compiled against
    TOUCHES_TABLE = "TOUCHES_TABLE"  # function -> table
    INSTANCE_OF = "INSTANCE_OF"  # mono_instance -> function


class Via(StrEnum):
    STATIC = "static"
    DYN = "dyn"
    GENERIC = "generic"
    FN_REF = "fn_ref"
    FN_PTR = "fn_ptr"
    DROP = "drop"
    LIBRARY = "library"


class Access(StrEnum):
    READ = "read"
    WRITE = "write"
    INIT = "init"
    INTERIOR = "interior"


class Borrow(StrEnum):
    """What becomes of a mutable borrow."""

    RETURNED = "returned"
    WRITTEN = "written"


class Origin(StrEnum):
    LOCAL = "local"
    LIBRARY = "library"
    LANG = "lang"
