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


FUNCTIONS = frozenset({NodeKind.FN, NodeKind.METHOD, NodeKind.TRAIT_METHOD})


class EdgeKind(StrEnum):
    CONTAINS = "CONTAINS"  # parent -> child
    CALLS = "CALLS"  # body -> callee; the trait's own method at a dyn or generic site
    REFERS_FN = "REFERS_FN"  # body -> a function or closure used as a value, or a static or const that it uses
    IMPLEMENTS = "IMPLEMENTS"  # impl -> trait
    FOR_TYPE = "FOR_TYPE"  # impl -> struct, enum or union
    USES_TYPE = "USES_TYPE"  # item -> a type or trait in its signature or among its locals
    READS_FIELD = "READS_FIELD"  # body -> field
    WRITES_FIELD = "WRITES_FIELD"  # body -> field
    CFG_SUCC = "CFG_SUCC"  # block -> block
    DISPATCH = "DISPATCH"  # sites only, with a demand and no target: drops, coercions and calls through pointers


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


class Origin(StrEnum):
    LOCAL = "local"
    LIBRARY = "library"
    LANG = "lang"
