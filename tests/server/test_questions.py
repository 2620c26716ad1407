"""The form of each answer. What the answers are is for the fixtures to check."""

import pytest

from harness.client import ResponseError, at, text_at

FLUSHERS = {"<Disk as Store>::put", "größe", "flushes"}


def names(answer):
    return {item["name"] for item in answer["items"]}


def lenses_on(client, lib, context):
    line = at(lib, context)["position"]["line"]
    return {lens["command"]["title"]: lens for lens in client.lenses(lib) if lens["range"]["start"]["line"] == line}


def test_callers_have_sites_and_test_flags(client):
    answer = client.request("mimir/callers", {"symbol": "flush"})
    assert (names(answer), answer["total"], answer["incomplete"]) == (FLUSHERS, 3, None)
    assert answer["generation"] == client.status["generation"]
    assert [item["name"] for item in answer["items"] if item["test"]] == ["flushes"]
    sites = [site for item in answer["items"] for site in item["sites"]]
    assert [(text_at(site), site["via"], site["evidenced"]) for site in sites] == [("flush", "static", True)] * 3


def test_each_way_to_name_a_subject_gives_the_same_answer(client, lib):
    expected = client.request("mimir/callers", {"symbol": "stock::flush"})
    use = at(lib, "{ flush() }\n}", "flush")
    definition = at(lib, "fn flush()", "flush")
    for params in (
        definition,
        use,
        {"symbol": expected["subjects"][0]["symbol"]},
        {"symbol": f"stock/src/lib.rs:{definition['position']['line'] + 1}"},
        {"symbol": f"{lib}:{use['position']['line'] + 1}:{use['position']['character'] + 1}"},
    ):
        assert client.request("mimir/callers", params) == expected


@pytest.mark.parametrize(
    "method", ["subjects", "callers", "callees", "targets", "fieldAccess", "reach", "mir", "callGraph"]
)
def test_a_cursor_on_nothing_gives_an_empty_answer(client, lib, method):
    answer = client.request(f"mimir/{method}", at(lib, '"🦀é"'))
    assert (answer["subjects"], answer["items"], answer["total"]) == ([], [], 0)


def test_enclosing_means_the_function_around_the_cursor(client, lib):
    answer = client.request("mimir/subjects", at(lib, '"🦀é"') | {"enclosing": True})
    assert [item["path"] for item in answer["subjects"]] == ["stock::größe"]


def test_possible_links_are_counted_but_listed_only_on_request(client, lib):
    tape = at(lib, "fn put(&self) {}", "put")
    plain = client.request("mimir/callers", tape)
    assert (plain["items"], plain["possible"]) == ([], 1)
    (item,) = client.request("mimir/callers", tape | {"possible": True})["items"]
    assert (item["name"], item["evidenced"], item["sites"][0]["evidenced"]) == ("keep", False, False)
    targets = client.request("mimir/targets", at(lib, "store.put", "put") | {"possible": True})["items"]
    assert [(item["name"], item["evidenced"]) for item in targets] == [
        ("<Disk as Store>::put", True),
        ("<Tape as Store>::put", False),
    ]


def test_a_limit_cuts_the_items_and_not_the_total(client):
    answer = client.request("mimir/callers", {"symbol": "flush", "limit": 1})
    assert (len(answer["items"]), answer["total"]) == (1, 3)


def test_an_outside_callee_stands_at_its_site(client):
    (item,) = [item for item in client.request("mimir/callees", {"symbol": "größe"})["items"] if item["outside"]]
    assert text_at(item) == "len"


def test_field_access_can_be_narrowed(client):
    assert {"unlock", "is_open"} <= names(client.request("mimir/fieldAccess", {"symbol": "Door::open"}))
    assert names(client.request("mimir/fieldAccess", {"symbol": "Door::open", "access": ["write"]})) == {"unlock"}


def test_reach_has_depths_in_both_directions(client):
    def depths(**params):
        return {item["name"]: item["depth"] for item in client.request("mimir/reach", params)["items"]}

    assert depths(symbol="main") == {"keep": 1, "<Disk as Store>::put": 2, "flush": 3}
    assert depths(symbol="flush", direction="backward", depth=2) == dict.fromkeys(FLUSHERS, 1) | {"keep": 2}


def test_the_call_graph_keeps_possible_edges_apart(client):
    answer = client.request("mimir/callGraph", {"symbol": "keep", "possible": True})
    nodes = {item["symbol"]: item for item in answer["items"]}
    edges = {(nodes[e["from"]]["name"], nodes[e["to"]]["name"], e["via"], e["evidenced"]) for e in answer["edges"]}
    assert edges == {
        ("main", "keep", "static", True),
        ("keep", "<Disk as Store>::put", "dyn", True),
        ("keep", "<Tape as Store>::put", "dyn", False),
    }
    assert {(node["crate"], node["depth"]) for node in nodes.values()} == {("till", -1), ("stock", 0), ("stock", 1)}


def test_mir_blocks_point_at_their_source_and_agree_with_the_hover(client, lib):
    (body,) = client.request("mimir/mir", {"symbol": "keep"})["items"]
    call, leave = body["blocks"]
    assert (call["kind"], call["successors"], leave["kind"]) == ("call", [leave["name"]], "return")
    assert "put" in [text_at({"uri": body["uri"], "range": place}) for place in call["ranges"]]
    hover = client.request("textDocument/hover", at(lib, "keep"))["contents"]["value"]
    for part in ("stock::keep", "1 caller", body["fingerprint"], call["fingerprint"], call["callee"]):
        assert part in hover


def test_the_hover_of_a_field_names_its_writers(client, lib):
    assert "1 writer: `unlock`" in client.request("textDocument/hover", at(lib, "open: bool"))["contents"]["value"]


@pytest.mark.parametrize(
    ("context", "title", "shown"),
    [
        ("fn flush()", "3 callers (1 in tests)", ["flush"] * 3),
        ("fn put(&self) { flush", "1 caller (1 dyn)", ["put"]),
        ("fn put(&self) {}", "0 callers · 1 possible", ["put"]),
        ("fn keep", "reaches 2", ["put", "flush"]),
        ("store.put", "1 target · 1 possible", ["put"]),
        ("open: bool", "1 writer", ["open"]),
    ],
)
def test_a_lens_leads_to_what_it_counts(client, lib, context, title, shown):
    command = lenses_on(client, lib, context)[title]["command"]
    assert command["command"] == "mimir.peek"
    assert [text_at(place) for place in client.request("mimir/peek", command["arguments"][0])] == shown


def test_lenses_stay_off_tests_derives_and_zero_counts_until_asked_for(client, lib):
    quiet = ("fn flushes", "#[derive", "width: u8")
    assert [lenses_on(client, lib, context) for context in quiet] == [{}, {}, {}]
    assert list(lenses_on(client, lib, "fn unlock")) == ["0 callers"]
    lens = {"onTests": True, "onGenerated": True, "zeroCounts": True, "callers": False}
    client.notify("workspace/didChangeConfiguration", {"settings": {"mimir": {"lens": lens}}})
    try:
        assert all(lenses_on(client, lib, context) for context in quiet)
        assert "reaches 0" in lenses_on(client, lib, "fn unlock")
        assert "0 callers" not in lenses_on(client, lib, "fn unlock")
    finally:
        client.notify("workspace/didChangeConfiguration", {"settings": {"mimir": {}}})


def test_the_candidates_of_an_ambiguous_symbol_can_be_asked_about(client):
    with pytest.raises(ResponseError) as refusal:
        client.request("mimir/callers", {"symbol": "put"})
    candidates = refusal.value.data["candidates"]
    found = [client.request("mimir/subjects", {"symbol": name})["subjects"] for name in candidates]
    assert len({item["symbol"] for (item,) in found}) == 3


def test_doctor_reports_the_workspace(client, shop):
    report = client.request("mimir/doctor")
    assert report["ok"]
    assert str(shop) in report["text"]
