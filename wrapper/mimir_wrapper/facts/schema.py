"""The Arrow tables of one unit: `<crate>@<version>-<hash>.{nodes,edges,spans,symbols}.arrow`.

Lines and columns count from 0, columns in code points, in the text that `Stats.sources` names (no BOM, LF line ends).
A file is relative to the workspace root, with `/`, or absolute when it lies outside.
`mir_block` nodes and CFG_SUCC edges never share a record batch with other rows, so a reader can skip them by batch.
"""

import pyarrow as pa

from mimir_wrapper.facts.stats import FORMAT_VERSION

VERSION_KEY = b"mimir.format"
_METADATA = {VERSION_KEY: str(FORMAT_VERSION).encode()}
_TEXT, _INT, _FLAG = pa.string(), pa.int32(), pa.bool_()
_RANGE = [("file", _TEXT), ("start_line", _INT), ("start_col", _INT), ("end_line", _INT), ("end_col", _INT)]

NODES = pa.schema(
    [
        ("id", _TEXT),  # the moniker
        ("kind", _TEXT),
        ("name", _TEXT),
        ("path", _TEXT),  # `krate::module::Type::method`, without generics; an outside item has its public path
        ("label", _TEXT),  # short, for lists: `helper`, `Door::new`, `<Disk as Store>::put`
        ("parent", _TEXT),
        ("origin", _TEXT),
        ("defined", _FLAG),  # false for what this unit does not compile; another crate's item has no position
        *_RANGE,
        ("name_line", _INT),
        ("name_col", _INT),
        ("name_end_col", _INT),
        # For an item placed at a macro's invocation: the name in the `macro_rules!` body that it came from.
        ("template_file", _TEXT),
        ("template_line", _INT),
        ("template_col", _INT),
        ("template_end_col", _INT),
        ("generated", _FLAG),  # no source of its own: placed at a derive, an attribute or an invocation
        ("test", _FLAG),  # this unit is compiled as a test; an item is test code when every unit says so
        ("test_name", _TEXT),  # for a #[test] or #[bench] function: its name to the harness
        ("ignored", _FLAG),  # ... and it is under #[ignore]
        ("public", _FLAG),  # declared `pub`
        ("exported", _FLAG),  # code outside the crate can name it
        ("entry", _FLAG),  # `main`, #[no_mangle], #[export_name], #[used], a proc macro
        ("allow_dead", _FLAG),  # under #[allow(dead_code)] or #[allow(unused)], its own or an ancestor's
        ("foreign", _FLAG),  # declared in an `extern` block
        ("unreached", _FLAG),  # of a dependency: it has a body, which is not read as the workspace cannot reach it
        ("implements", _TEXT),  # for an item of a trait's impl: the trait's item
        ("required", _FLAG),  # ... and the trait has no default for it
        ("ty", _TEXT),  # the type of a field, param, ret, const or static; the payload of a mir_body or mir_block
        ("inputs", _TEXT),  # of a closure: the structs and enums that it takes, as a JSON term
        ("fingerprint", _TEXT),  # of a mir_body or mir_block
        ("exact", _TEXT),  # of a mir_body: a hash that also covers constant values
        ("branches", _TEXT),  # of a mir_block that is a switch: what leads to each successor
        ("variable", _TEXT),  # of a mir_block that is a call: the variable that gets its result
        ("constants", _TEXT),  # of a mir_block: which bool or closure each statement names
        ("gate", _TEXT),  # the cfg predicate under which it exists, with those of everything around it
        ("unmet", _TEXT),  # of a cfg_gated_out: the part of its cfg predicate that is false in this unit
        ("stands_for", _TEXT),  # of a cfg_gated_out: the kind that it would have
        ("made_by", _TEXT),  # the macro that made it, as invoked: `getters!`, `#[derive(Debug)]`, `#[tokio::main]`
        ("enabled", _FLAG),  # of a feature or cfg: it is on in this unit
    ],
    metadata=_METADATA,
)

EDGES = pa.schema(
    [
        ("source", _TEXT),
        ("target", _TEXT),
        ("kind", _TEXT),
        ("count", _INT),
        ("negated", _FLAG),  # of a GATED_BY: the cfg predicate only ever asks for the option to be off
        ("access", _TEXT),  # of a TOUCHES_TABLE: `read`, `write` or `read_write`
    ],
    metadata=_METADATA,
)

# One row per site. `source` is the function, closure, static or const whose body holds it (or the type, for a
# call in an array length or a discriminant).
#
# | kind         | how             | target                    | links                                        |
# |--------------|-----------------|---------------------------|----------------------------------------------|
# | CALLS        | static          | the callee                | to the target, and what dispatch finds       |
# | CALLS        | dyn, generic    | the trait's method        | only what dispatch finds                     |
# | REFERS_FN    | fn_ref          | function, closure, static | to the target, and what dispatch finds       |
# | REFERS_FN    | dyn, generic    | the trait's method        | only what dispatch finds                     |
# | DISPATCH     | the via, mostly | null                      | only what dispatch finds                     |
# | READS_FIELD  | read            | the field                 |                                              |
# | WRITES_FIELD | the access      | the field                 |                                              |
# A TOUCHES_TABLE site is an attribute: `how` is `read` or `write`, and the target is the table.
SPANS = pa.schema(
    [
        ("source", _TEXT),
        ("target", _TEXT),
        ("kind", _TEXT),
        ("how", _TEXT),
        *_RANGE,
        ("in_macro", _FLAG),  # written in a macro's body, and shown at the invocation
        ("named", _FLAG),  # the range is the callee's or field's own name, so a cursor there means the target
        ("block", _TEXT),  # its block in the payload of the named function around it, as `3` or `c1.3`
        ("demand", _TEXT),  # the obligation, which only dispatch reads; equal texts have equal targets
        ("handed", pa.list_(_TEXT)),  # for a call: the closures, async bodies and functions among its arguments
        ("other_blocks", _TEXT),  # further blocks that hold it, with spaces between
        ("borrow", _TEXT),  # what becomes of the `&mut` of a field, or of the one that a call gives
        ("generated", _FLAG),  # an attribute macro on the function wrote it
    ],
    metadata=_METADATA,
)

# Declarations as `facts.decls` records: generics, bounds, impl headers, field types, module contents.
SYMBOLS = pa.schema([("key", _TEXT), ("record", _TEXT)], metadata=_METADATA)

TABLES = {"nodes": NODES, "edges": EDGES, "spans": SPANS, "symbols": SYMBOLS}
