"""Answers follow what the user types."""

import pytest

from harness.client import at, text_at
from harness.shop import STOCK


@pytest.fixture(autouse=True)
def opened(client, lib):
    client.open(lib)
    yield
    client.notify("textDocument/didClose", {"textDocument": {"uri": lib.as_uri()}})


def test_lenses_hovers_and_sites_move_with_the_text(client, lib):
    before = [(text_at(lens, STOCK), lens["command"]["title"]) for lens in client.lenses(lib)]
    text = "// 🦀\n\n" + STOCK.replace("pub fn flush", "pub(crate) fn flush").replace('"🦀é"; ', '"🦀🦀";\n    ')
    client.type(lib, text)
    assert [(text_at(lens, text), lens["command"]["title"]) for lens in client.lenses(lib)] == before
    where = at(lib, "fn flush()", "flush", text)
    assert "stock::flush" in client.request("textDocument/hover", where)["contents"]["value"]
    answer = client.request("mimir/callers", where)
    assert [text_at(site, text) for item in answer["items"] for site in item["sites"]] == ["flush"] * 3
    assert answer["incomplete"] is None


def test_a_site_that_was_deleted_is_left_out_and_the_answer_says_so(client, lib):
    client.type(lib, STOCK.replace(" flush(); ", " "))
    answer = client.request("mimir/callers", {"symbol": "flush"})
    assert ({item["name"] for item in answer["items"]}, answer["total"]) == ({"<Disk as Store>::put", "flushes"}, 2)
    assert "edited" in answer["incomplete"]


def test_a_function_that_was_just_typed_has_no_answers(client, lib):
    text = STOCK.replace("pub fn flush() {}", "pub fn flood() {}\npub fn flush() {}")
    client.type(lib, text)
    assert client.request("textDocument/hover", at(lib, "flood", text=text)) is None
    assert "flood" not in [text_at(lens, text) for lens in client.lenses(lib)]


def test_a_lens_from_before_an_edit_still_leads_to_its_own_function(client, lib):
    lens = next(lens for lens in client.lenses(lib) if text_at(lens, STOCK) == "flush")
    text = "\n" + STOCK
    client.type(lib, text)
    assert [text_at(at, text) for at in client.request("mimir/peek", lens["command"]["arguments"][0])] == ["flush"] * 3


def test_incremental_changes_count_in_the_client_s_units(client, lib):
    start = at(lib, 'é"; ')["position"]
    edits = [{"range": {"start": start, "end": at(lib, "flush(); ")["position"]}, "text": '";\r\n\r\n  '}]
    client.notify("textDocument/didChange", {"textDocument": {"uri": lib.as_uri()}, "contentChanges": edits})
    (item,) = [
        item for item in client.request("mimir/callers", {"symbol": "flush"})["items"] if item["name"] == "größe"
    ]
    assert item["sites"][0]["range"]["start"] == {"line": start["line"] + 2, "character": 2}


def test_closing_a_document_drops_its_edits(client, lib):
    before = client.lenses(lib)
    client.type(lib, "")
    assert client.lenses(lib) == []
    client.notify("textDocument/didClose", {"textDocument": {"uri": lib.as_uri()}})
    assert client.lenses(lib) == before
