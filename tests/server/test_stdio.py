"""The server as pytest-lsp sees it, which checks every message against the LSP types.

The workspace has CRLF line ends and a BOM, and is opened through a symbolic link with an odd name.
"""

import asyncio

import pytest
import pytest_lsp
from lsprotocol import types

from harness.client import MIMIR, PATIENCE, at, text_at
from harness.shop import STOCK, make_shop

CODECS = {"utf-8": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    base = tmp_path_factory.mktemp("stdio")
    real = make_shop(base / "mý shop [1] #%41")
    for source in real.rglob("*.rs"):
        source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
    (base / "línk (2)").symlink_to(real)
    return base / "línk (2)"


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=[*MIMIR, "serve"]))
async def editor(lsp_client: pytest_lsp.LanguageClient):
    yield
    await lsp_client.shutdown_session()


async def start(editor, root, capabilities):
    ready = asyncio.Event()
    editor.feature("mimir/status")(lambda status: ready.set() if status.state != "indexing" else None)
    editor.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda _: None)
    folders = [types.WorkspaceFolder(uri=root.as_uri(), name=root.name)]
    hello = await editor.initialize_session(
        types.InitializeParams(capabilities=capabilities, workspace_folders=folders)
    )
    await asyncio.wait_for(ready.wait(), PATIENCE)
    return hello


@pytest.mark.parametrize("encoding", CODECS)
async def test_positions_are_in_the_encoding_agreed(editor, root, encoding):
    lib, codec = root / "stock/src/lib.rs", CODECS[encoding]
    document = types.TextDocumentIdentifier(uri=lib.as_uri())

    def position(context):
        line = at(lib, context)["position"]["line"]
        before = STOCK.split("\n")[line].partition(context.strip())[0]
        return types.Position(line=line, character=len(before.encode(codec)) // len(" ".encode(codec)))

    def covered(uri, span):
        assert uri == lib.as_uri()
        return text_at({"uri": uri, "range": editor.protocol._converter.unstructure(span)}, codec=codec)

    capabilities = types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
        window=types.WindowClientCapabilities(work_done_progress=True),
    )
    hello = await start(editor, root, capabilities)
    assert (hello.server_info.name, hello.capabilities.position_encoding) == ("mimir", encoding)

    where = {"text_document": document, "position": position("flush(); ")}
    (item,) = await editor.text_document_prepare_call_hierarchy_async(types.CallHierarchyPrepareParams(**where))
    calls = await editor.call_hierarchy_incoming_calls_async(types.CallHierarchyIncomingCallsParams(item=item))
    assert {covered(call.from_.uri, call.from_.selection_range) for call in calls} == {"put", "größe", "flushes"}
    assert [covered(call.from_.uri, span) for call in calls for span in call.from_ranges] == ["flush"] * 3

    (caller,) = [call.from_ for call in calls if call.from_.name == "größe"]
    (call,) = await editor.call_hierarchy_outgoing_calls_async(types.CallHierarchyOutgoingCallsParams(item=caller))
    assert (call.to.name, covered(caller.uri, call.from_ranges[0])) == ("flush", "flush")

    assert "stock::flush" in (await editor.text_document_hover_async(types.HoverParams(**where))).contents.value
    dyn_call = types.ImplementationParams(text_document=document, position=position("put()\n"))
    assert [covered(t.uri, t.range) for t in await editor.text_document_implementation_async(dyn_call)] == ["put"]

    lenses = await editor.text_document_code_lens_async(types.CodeLensParams(text_document=document))
    assert {"flush", "größe", "open"} <= {covered(lib.as_uri(), lens.range) for lens in lenses}
    assert await editor.code_lens_resolve_async(lenses[0]) == lenses[0]

    (reports,) = editor.progress_reports.values()
    assert (reports[0].kind, reports[-1].kind) == ("begin", "end")
