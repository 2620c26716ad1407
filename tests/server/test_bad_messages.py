"""Every request gets a reply, and the server lives on."""

import pytest

from harness.client import Client, ResponseError, at
from harness.shop import callers
from mimir_server.lsp.server import HANDLERS
from mimir_server.requests import METHODS

INVALID_REQUEST, NOT_FOUND, INVALID_PARAMS, NOT_INITIALIZED, CANCELLED = -32600, -32601, -32602, -32002, -32800
TAKE_PARAMETERS = [method for method in (*HANDLERS, *METHODS) if "/did" not in method and method != "mimir/doctor"]


def code_of(client, method, params=None):
    with pytest.raises(ResponseError) as refusal:
        client.request(method, params)
    return refusal.value.code


@pytest.mark.parametrize("method", TAKE_PARAMETERS)
def test_parameters_that_are_not_an_object_are_refused(client, method):
    assert code_of(client, method, [1, 2]) == INVALID_PARAMS


@pytest.mark.parametrize(
    "params",
    [
        None,
        {"textDocument": {"uri": "file:///x.rs"}},
        {"textDocument": {"uri": "file:///x.rs"}, "position": {"line": -1, "character": 0}},
        {"symbol": 3},
        {"symbol": ""},
        {"symbol": "\ud800"},
        {"symbol": "x" * 100_000},
        {"symbol": "no_such_function"},
        {"symbol": "no/such/file.rs:1"},
        {"symbol": "stock/src/lib.rs:999999"},
        {"symbol": "Door::open"},
        {"symbol": "flush", "limit": 10**9},
        {"symbol": "flush", "direction": "sideways"},
    ],
    ids=lambda params: ascii(params)[:50],
)
def test_a_bad_question_is_refused(client, params):
    assert code_of(client, "mimir/reach", params) == INVALID_PARAMS


@pytest.mark.parametrize("uri", ["untitled:1", "file:///no/such.rs", "file:///a%00b", "file://[", ""])
def test_a_document_that_is_not_indexed_has_no_answers(client, uri):
    where = {"textDocument": {"uri": uri}, "position": {"line": 0, "character": 0}}
    assert client.request("textDocument/hover", where) is None
    assert client.request("textDocument/codeLens", where) == []
    assert client.request("mimir/callers", where)["items"] == []


def test_a_position_past_the_end_has_no_answers(client, lib):
    assert client.request("textDocument/hover", at(lib, "keep") | {"position": {"line": 9999, "character": 0}}) is None


def test_an_unknown_method_is_refused(client):
    assert code_of(client, "mimir/oracle") == NOT_FOUND


@pytest.mark.parametrize(
    ("body", "number", "code"),
    [
        (b"{not json", None, -32700),
        (b"\xff\xfe\xfd", None, -32700),
        (b"[" * 100_000, None, -32700),
        (b"[]", None, INVALID_REQUEST),
        (b'{"jsonrpc": "2.0", "id": "a"}', "a", INVALID_REQUEST),
        (b'{"id": "b", "method": "shutdown"}', "b", INVALID_REQUEST),
    ],
    ids=["text", "bytes", "deep", "array", "no method", "no version"],
)
def test_a_broken_message_gets_an_error(client, body, number, code):
    client.send(body)
    assert client.reply(number)["error"]["code"] == code
    assert "größe" in callers(client, "flush")


def test_each_cancelled_request_gets_one_reply(client):
    numbers = {f"cancelled {n}" for n in range(50)}
    for number in numbers:
        client.send({"jsonrpc": "2.0", "id": number, "method": "mimir/reach", "params": {"symbol": "main"}})
        client.notify("$/cancelRequest", {"id": number})
    while numbers:
        reply = client.wait_for(lambda message: "method" not in message)
        numbers.remove(reply["id"])
        assert reply["error"]["code"] == CANCELLED if "error" in reply else reply["result"]["total"] == 3


def test_a_bad_setting_is_named_and_the_earlier_settings_stay(client, lib):
    before = client.lenses(lib)
    client.notify("workspace/didChangeConfiguration", {"settings": {"mimir": {"lens": {"reach": "no"}}}})
    assert client.lenses(lib) == before
    assert "mimir.lens.reach" in client.said("window/showMessage")[-1]["message"]


def test_requests_out_of_turn_are_refused():
    with Client(greet=False) as client:
        assert code_of(client, "mimir/doctor") == NOT_INITIALIZED
        assert code_of(client, "initialize", {"capabilities": 3, "workspaceFolders": 4}) == INVALID_PARAMS
        client.request("initialize", {"capabilities": {}})
        assert code_of(client, "initialize", {"capabilities": {}}) == INVALID_REQUEST
        client.request("shutdown")
        assert code_of(client, "mimir/doctor") == INVALID_REQUEST
        client.notify("exit")
        assert client.process.wait() == 0
