"""The part of SCIP's protobuf schema that we write. The tests read it back with the whole published one."""

from enum import IntFlag
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

from mimir_wrapper.facts.kinds import NodeKind


class Role(IntFlag):
    DEFINITION = 0x1
    WRITE = 0x4
    READ = 0x8
    GENERATED = 0x10
    TEST = 0x20


UTF8_FILES, UTF16_COLUMNS = 1, 2
SYMBOL_KINDS = {
    NodeKind.CONST: 8,
    NodeKind.ENUM: 11,
    NodeKind.VARIANT: 12,
    NodeKind.FIELD: 15,
    NodeKind.FN: 17,
    NodeKind.MACRO: 25,
    NodeKind.METHOD: 26,
    NodeKind.MODULE: 29,
    NodeKind.STRUCT: 49,
    NodeKind.TRAIT: 53,
    NodeKind.TYPE_ALIAS: 55,
    NodeKind.UNION: 59,
    NodeKind.TRAIT_METHOD: 70,
    NodeKind.STATIC: 82,
}

# Each field's number and type. `[]` marks one that repeats, and an enum is an int32 on the wire.
_MESSAGES = {
    "Index": {"metadata": (1, "Metadata"), "documents": (2, "Document[]"), "external_symbols": (3, "Symbol[]")},
    "Metadata": {"tool_info": (2, "Tool"), "project_root": (3, "string"), "text_document_encoding": (4, "int32")},
    "Tool": {"name": (1, "string"), "version": (2, "string")},
    "Document": {
        "relative_path": (1, "string"),
        "occurrences": (2, "Occurrence[]"),
        "symbols": (3, "Symbol[]"),
        "language": (4, "string"),
        "position_encoding": (6, "int32"),
    },
    "Occurrence": {
        "range": (1, "int32[]"),
        "symbol": (2, "string"),
        "symbol_roles": (3, "int32"),
        "enclosing_range": (7, "int32[]"),
    },
    "Symbol": {
        "symbol": (1, "string"),
        "relationships": (4, "Relationship[]"),
        "kind": (5, "int32"),
        "display_name": (6, "string"),
    },
    "Relationship": {"symbol": (1, "string"), "is_reference": (2, "bool"), "is_implementation": (3, "bool")},
}


def new_index() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="scip.proto", package="scip", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, written) in fields.items():
            kind = written.removesuffix("[]")
            typed = {"type_name": f".scip.{kind}"} if kind in _MESSAGES else {"type": f"TYPE_{kind.upper()}"}
            label = "LABEL_OPTIONAL" if kind == written else "LABEL_REPEATED"
            message.field.add(name=field_name, number=number, label=label, **typed)
    return message_factory.GetMessages([file])["scip.Index"]()
