"""`mimir::table`, from the attribute to `mimir tables` and the gate rules."""

import subprocess

import pytest

from harness.client import MIMIR, ResponseError, at, text_at


def users(client, table, access, **more):
    items = client.request("mimir/tables", {"symbol": f"table:{table}", **more})["items"]
    return {item["name"]: item["depth"] for item in items if item["access"] == access}


@pytest.fixture
def check(client, root):
    def findings(sink, *through):
        (root / "mimir.toml").write_text(f'[[gate]]\nname = "rule"\nsink = ["{sink}"]\nthrough = {list(through)}\n')
        return [item["message"] for item in client.request("mimir/check", {})["items"]]

    yield findings
    (root / "mimir.toml").unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("table", "access", "expected"),
    [
        ("orders", "write", {"place": 1, "authorised": 2, "checkout": 3, "main": 4}),
        ("public.users", "read", {"history": 1, "report": 2, "main": 3}),
        ("public.users", "write", {}),
        ("ledger", "write", {"Ledger::post": 1, "<Disk as Ledger>::post": 1, "checkout": 2, "main": 3}),
        ("outbox", "write", {"Mailer::send": 1, "notify": 1}),
        ("prices", "read", {"prices": 1}),
        ("stock", "read", {"stock": 1, "main": 2}),
        ("audit", "write", {"log": 1, "checkout": 2, "main": 3}),
    ],
)
def test_a_table_has_its_users_directly_and_through_calls(client, table, access, expected):
    assert users(client, table, access) == expected


def test_tests_are_listed_on_request(client):
    assert users(client, "orders", "write", tests=True).keys() - users(client, "orders", "write").keys() == {"places"}


def test_an_unknown_table_suggests_a_near_one(client):
    with pytest.raises(ResponseError, match="Did you mean table:orders"):
        users(client, "order", "read")


def test_hover_and_path_lead_to_tables(client, root):
    shown = client.request("textDocument/hover", at(root / "app/src/main.rs", "fn log", "log"))["contents"]["value"]
    assert "\nTables: writes `audit`\n" in shown
    shown = client.request("textDocument/hover", at(root / "app/src/main.rs", "fn report", "report"))["contents"]
    assert "\nTables: reads `orders` through calls, reads `public.users` through calls\n" in shown["value"]
    hops = client.request("mimir/path", {"from": {"symbol": "checkout"}, "to": {"symbol": "table:audit"}})["items"]
    assert [hop["name"] for hop in hops] == ["checkout", "log", "table:audit"]


@pytest.mark.usefixtures("client")
def test_the_command_prints_a_tree(root):
    printed = subprocess.run(
        [*MIMIR, "tables", "stock", "--cached"], cwd=root, capture_output=True, text=True, check=True
    )
    assert printed.stdout.splitlines() == [
        "stock",
        "├─ 0 writers",
        "└─ 2 readers (1 direct)",
        "   ├─ stock  app/src/main.rs:4  direct",
        "   └─ main  app/src/main.rs:23  through stock",
    ]


def test_a_table_is_a_sink(check):
    assert check("table-write:orders") == ["rule: main reaches a write of table:orders."]
    assert check("table-write:orders", "app::authorised") == []
    assert check("table:ord*", "app::authorised") == [
        "rule: main reaches a read of table:orders without passing app::authorised."
    ]
    assert check("table:orders", "app::authorised", "db::history") == []
    assert check("table-read:ledger") == []
    assert check("table:ledger", "db::Ledger::post") == []


@pytest.mark.parametrize(
    ("sink", "error"),
    [
        ("table:order", "`table:order` matches no table. Did you mean table:orders"),
        ("db::purge", "`db::purge` is not compiled: its cfg is never true"),
    ],
)
def test_a_sink_that_is_not_there_is_an_error(check, sink, error):
    with pytest.raises(ResponseError, match=error):
        check(sink)


def test_a_bad_attribute_is_reported_where_it_stands_and_no_rule_holds_meanwhile(client, root, check):
    mistakes = {
        'mimir::table(name = "orders")': "does not say what is done to `orders`",
        "mimir::table(read)": "has no `name`",
        "mimir::table(name = orders, read)": "must be a string",
        'mimir::table(name = "orders", delete)': "has no argument `delete`",
        'mimir::tabel(name = "orders", read)': "has no attribute `mimir::tabel`",
        'mimir::table(name = "rows", read)': "belongs on a function",
    }
    items = [*(f"fn bad{number}() {{}}" for number in range(len(mistakes) - 1)), "struct Row;"]
    path = root / "app/src/main.rs"
    before = path.read_text()
    try:
        added = "".join(f"#[cfg_attr(mimir, {text})]\n{item}\n" for text, item in zip(mistakes, items, strict=True))
        assert client.save(path, before + added)["state"] == "ready"
        answer = client.request("mimir/tables", {})
        assert [text_at(each) for each in answer["mistakes"]] == list(mistakes)
        assert all(mistakes[text_at(each)] in each["message"] for each in answer["mistakes"])
        assert answer["incomplete"]
        notices = [each for each in client.said("textDocument/publishDiagnostics") if each["uri"] == path.as_uri()]
        assert [each["range"] for each in notices[-1]["diagnostics"]] == [each["range"] for each in answer["mistakes"]]
        with pytest.raises(ResponseError, match=r"cannot be checked until app/src/main\.rs:29 is mended"):
            check("table:orders")
    finally:
        client.save(path, before)
    assert client.request("mimir/tables", {})["mistakes"] == []
