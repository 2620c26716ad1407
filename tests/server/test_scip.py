"""`mimir export --scip`, read back with the schema that SCIP's own crate carries."""

import ast
import json
import re
import subprocess
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, message_factory, unknown_fields

from harness.command_line import answer, mimir
from harness.shop import STOCK, make_shop
from harness.workspaces import manifest, write_files

NAME = r"(?:[\w+$-]+|`(?:[^`]|``)+`)"
SYMBOL = re.compile(rf"(?:\S+ ){{4}}(?:{NAME}(?:[/#.:!]|\([\w+$-]*\)\.)|\[{NAME}\]|\({NAME}\))+", re.ASCII)


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    files = {"Cargo.toml": manifest("reader", '[dependencies]\nscip = "=0.10.0"\n'), "src/lib.rs": ""}
    root = write_files(tmp_path_factory.mktemp("schema"), files)
    packages = json.loads(subprocess.check_output(["cargo", "metadata", "--format-version=1"], cwd=root))["packages"]
    (crate,) = (Path(package["manifest_path"]).parent for package in packages if package["name"] == "scip")
    generated = (crate / "src/generated/scip.rs").read_text(encoding="utf-8")
    literal = re.search(r'file_descriptor_proto_data: .*? = (b".*?\n");', generated, re.DOTALL)[1]
    # Rust's escapes are Python's, but for a continued line and for `\0` before a digit.
    literal = re.sub(r"\\(\n\s*|.)", lambda found: {"\n": "", "0": r"\x00"}.get(found[1][0], found[0]), literal)
    file = descriptor_pb2.FileDescriptorProto.FromString(ast.literal_eval(literal))
    return message_factory.GetMessages([file])["scip.Index"]


@pytest.fixture(scope="module")
def index(shop, schema, tmp_path_factory):
    path = tmp_path_factory.mktemp("scip") / "shop.scip"
    assert answer(shop, "export", "--scip", "-o", path)["incomplete"] is None
    return schema.FromString(path.read_bytes())


def enum_name(message, field):
    return message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number[getattr(message, field)].name


def occurrences(index, root, ending):
    """The text, line and roles of each occurrence of the symbols that end so."""
    roles = index.DESCRIPTOR.file.enum_types_by_name["SymbolRole"].values
    found = []
    for document in index.documents:
        lines = (root / document.relative_path).read_text(encoding="utf-8-sig").split("\n")
        for each in (each for each in document.occurrences if each.symbol.endswith(ending)):
            line, start, end = each.range
            text = lines[line].encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le")
            found.append((text, line + 1, *(role.name for role in roles if role.number & each.symbol_roles)))
    return found


def test_it_is_well_formed(index, shop):
    assert index.metadata.project_root == shop.as_uri()
    assert enum_name(index.metadata, "text_document_encoding") == "UTF8"
    assert [document.relative_path for document in index.documents] == ["stock/src/lib.rs", "till/src/main.rs"]
    assert enum_name(index.documents[0], "position_encoding") == "UTF16CodeUnitOffsetFromLineStart"
    described = [*index.external_symbols, *(each for document in index.documents for each in document.symbols)]
    uses = [each for document in index.documents for each in document.occurrences]
    uses += [each for symbol in described for each in symbol.relationships]
    assert len({each.symbol for each in described}) == len(described)
    assert {each.symbol for each in uses} == {each.symbol for each in described}
    assert [each.symbol for each in described if not SYMBOL.fullmatch(each.symbol)] == []
    assert not any(len(unknown_fields.UnknownFieldSet(each)) for each in (index, *index.documents, *described, *uses))


def test_definitions_and_references(index, shop):
    assert occurrences(index, shop, " flush().") == [
        ("flush", 6),
        ("flush", 12, "Definition"),
        ("flush", 23),
        ("flush", 27, "Test"),
    ]
    assert occurrences(index, shop, " Store#put().") == [("put", 2, "Definition"), ("put", 14)]
    assert occurrences(index, shop, " keep().") == [("keep", 13, "Definition"), ("keep", 2)]
    kinds = {each.display_name: enum_name(each, "kind") for each in index.documents[0].symbols}
    expected = {"Store": "Trait", "Door": "Struct", "open": "Field", "größe": "Function", "clone": "Method"}
    assert {name: kinds[name] for name in expected} == expected


def test_writes_are_told_from_reads(index, shop):
    written = [each for each in occurrences(index, shop, "Door#open.") if "Generated" not in each]
    assert written == [("open", 18, "Definition"), ("open", 21, "WriteAccess"), ("open", 22, "ReadAccess")]


def test_implementations(index):
    found = {
        (symbol.symbol.split(" ", 4)[4], other.symbol.split(" ", 4)[4], other.is_reference)
        for symbol in index.documents[0].symbols
        for other in symbol.relationships
        if other.is_implementation and "Clone" not in other.symbol
    }
    assert found == {
        ("Disk#", "Store#", False),
        ("Tape#", "Store#", False),
        ("impl#[Disk][Store]put().", "Store#put().", True),
        ("impl#[Tape][Store]put().", "Store#put().", True),
    }


def test_a_use_in_a_macro_stands_at_the_invocation_and_is_marked(tmp_path, schema):
    source = "fn hidden() {}\nmacro_rules! call { () => { hidden() } }\npub fn user() { call!() }\n"
    root = write_files(tmp_path, {"Cargo.toml": manifest("app"), "src/lib.rs": source})
    index = schema.FromString(Path(answer(root, "export", "--scip")["path"]).read_bytes())
    assert occurrences(index, root, "hidden().") == [("hidden", 1, "Definition"), ("call!", 3, "Generated")]


def test_a_file_saved_on_windows_gives_the_same_and_gaps_are_told(tmp_path, schema, index):
    root = make_shop(tmp_path / "shop")
    (root / "stock/src/lib.rs").write_text(STOCK, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "far.rs").write_text("pub fn far() {}\n")
    (root / "till/src/main.rs").write_text('#[path = "../../../far.rs"]\nmod far;\nfn main() { far::far() }\n')
    done = mimir(root, "export", "--scip")
    assert "outside the workspace's root" in done.stderr
    assert schema.FromString((root / "index.scip").read_bytes()).documents[0] == index.documents[0]

    refused = mimir(root, "export", "--scip", "--cached", "-o", "Cargo.toml/index.scip")
    assert (refused.returncode, "cannot be written" in refused.stderr) == (2, True)
