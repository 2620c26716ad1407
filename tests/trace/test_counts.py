"""One trace of a fixture whose loops have known counts. The tests that edit it come last."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness.client import Client, ResponseError, at
from harness.command_line import mimir
from harness.workspaces import copy_workspace, write_files

pytestmark = pytest.mark.xdist_group("trace")
LIB = "engine/src/lib.rs"
# It stands where sccache would, and notes the crates that it could have answered for.
CACHE = '#!/bin/sh\ncase "$*" in *mimir/traced*) echo "$CARGO_CRATE_NAME" >>"$0.log" ;; esac\nexec "$@"\n'


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """The fixture's tests have been traced, while a server was running."""
    root = copy_workspace(Path(__file__).parent / "fixture", tmp_path_factory.mktemp("trace") / "mý runs")
    write_files(root, {"cache": CACHE, ".cargo/config.toml": '[build]\nrustc-wrapper = "./cache"\n'})
    (root / "cache").chmod(0o755)
    with Client(root) as client:
        before = client.settle()["generation"]
        done = mimir(root, "trace", "--", "test", "--", "--nocapture")
        assert done.returncode == 0, done.stderr
        while client.status["generation"] == before:  # it notices by itself
            client.wait_for(lambda message: message.get("method") == "mimir/status")
        yield SimpleNamespace(root=root, client=client, done=done)


def ran(traced, question, symbol):
    answer = traced.client.request(f"mimir/{question}", {"symbol": symbol, "ran": True})
    return [(item["name"], item["ran"]) for item in answer["items"]]


def function(traced, symbol):
    (item,) = traced.client.request("mimir/ran", {"symbol": symbol})["items"]
    return item


def sites(traced, symbol):
    (caller,) = traced.client.request("mimir/callers", {"symbol": symbol, "ran": True})["items"]
    return [site["ran"] for site in caller["sites"]]


def samples(traced, symbol):
    return [[(each["name"], each["value"]) for each in sample] for sample in function(traced, symbol)["samples"]]


def lenses(traced, context, file=LIB):
    line = at(traced.root / file, context)["position"]["line"]
    commands = (
        each["command"] for each in traced.client.lenses(traced.root / file) if each["range"]["start"]["line"] == line
    )
    return {command["arguments"][0]["lens"]: command for command in commands}


def edit(traced, old, new, file=LIB):
    text = (traced.root / file).read_text(encoding="utf-8")
    assert text.count(old) == 1
    assert traced.client.save(traced.root / file, text.replace(old, new))["state"] == "ready"


@pytest.mark.parametrize(
    ("symbol", "calls"),
    [
        ("in_thread", 8000),
        ("worker", 8),
        ("in_task", 30),
        ("step", 15),
        ("in_child", 40),  # of which one returns, one exits, one panics and one is killed
        ("before_panic", 7),
        ("<Guard as Drop>::drop", 1),
        ("generic", 3),
        ("mapped", 9),
        ("never", 0),
    ],
)
def test_a_function_has_its_exact_count(traced, symbol, calls):
    assert function(traced, symbol)["ran"] == calls


def test_each_site_has_its_own_counts(traced):
    def targets(context):
        answer = traced.client.request("mimir/targets", at(traced.root / LIB, context, "area") | {"ran": True})
        return [(item["name"], item["ran"]) for item in answer["items"]]

    assert targets("[0].area()") == [("<Round as Shape>::area", 602)]
    assert targets("shape.area()") == [("<Square as Shape>::area", 1204), ("<Round as Shape>::area", 602)]
    assert sites(traced, "Link::next") == [3, 3, 0, 1]
    assert sites(traced, "Link::make") == [3, 0]
    assert sites(traced, "in_task") == [15, 15]
    assert sites(traced, "on_the_same_line") == [3, 0]  # after the text that a capture inserts


def test_calls_through_library_code_have_their_caller(traced):
    assert ran(traced, "callers", "worker") == [("threads", 8)]
    assert ran(traced, "callers", "mapped") == [("through_libraries", 9)]
    assert [calls for _, calls in ran(traced, "callees", "call_all")] == [6]
    assert sites(traced, "generic") == [None]  # two of its calls came from a dependency, and not from that site


def test_callers_are_those_that_ran_and_the_hottest_come_first(traced):
    assert ran(traced, "callers", "before_panic") == [("through_libraries", 6), ("panics", 1)]
    assert ran(traced, "callers", "Shape::area") == [("measure", 2408)]
    every = traced.client.request("mimir/callers", {"symbol": "before_panic"})["items"]
    assert {item["name"]: item["ran"] for item in every} == {"through_libraries": 6, "panics": 1, "ignored": 0}
    assert traced.client.request("mimir/callers", {"symbol": "by_address", "ran": True})["otherCalls"] == 1


@pytest.mark.parametrize(
    ("symbol", "tests"),
    [
        ("in_thread", ["threads"]),
        ("in_task", ["tasks"]),
        ("in_child", ["children"]),
        ("before_panic", ["panics", "through_libraries"]),
        ("never", []),
    ],
)
def test_a_test_keeps_what_its_threads_and_processes_ran(traced, symbol, tests):
    answer = traced.client.request("mimir/tests", {"symbol": symbol, "ran": True})
    assert [item["name"] for item in answer["items"]] == tests
    assert [name for run in answer["runs"] for name in run["args"][-len(tests) :]] == tests


def test_the_overview_has_the_hottest_and_what_never_ran(traced):
    items = traced.client.request("mimir/ran", {"limit": 2})["items"]
    assert [(item["name"], item["ran"]) for item in items] == [
        ("in_thread", 8000),
        ("<Round as Shape>::area", 1204),
        ("<Flat as Shape>::area", 0),
        ("never", 0),
    ]


def test_lenses_and_the_call_graph_have_counts(traced):
    assert lenses(traced, "fn worker")["ran"]["title"] == "ran 8×"
    assert lenses(traced, "fn in_thread")["ran"]["title"] == "ran 8,000×"
    assert "ran" not in lenses(traced, "fn never")
    targets = lenses(traced, "shape.area()")["targets"]
    assert targets["title"] == "3 targets · 2 ran"
    lines = [place["range"]["start"]["line"] for place in traced.client.request("mimir/peek", targets["arguments"][0])]
    impls = (at(traced.root / LIB, f"Shape for {name}") for name in ("Square", "Round", "Flat"))
    assert lines == [impl["position"]["line"] + 1 for impl in impls]
    edges = traced.client.request("mimir/callGraph", {"symbol": "measure"})["edges"]
    assert sorted(edge["ran"] for edge in edges) == [0, 602, 1204, 1204]


def test_plain_data_is_captured_without_running_the_program_s_code(traced):
    extra = "extra: (true, Some(0.5))"
    assert samples(traced, "plain") == [
        [("_order", f"Order {{ id: 1, state: Paid(-5, 'é'), {extra} }}"), ("_loud", "Loud")],
        [("_order", f'Order {{ id: 2, state: Lost {{ why: "a\\n\\"b\\"" }}, {extra} }}'), ("_loud", "Loud")],
    ]
    assert samples(traced, "later") == [[("_state", "Open")]]
    assert samples(traced, "long") == [[("_text", "\"a child's o…")]]
    assert traced.done.stdout.count("Debug has run") == 1  # for `debugged`
    assert function(traced, "<Loud as Debug>::fmt")["ran"] == 0


def test_a_hover_shows_values_as_text(traced):
    hover = traced.client.request("textDocument/hover", at(traced.root / "engine/src/values.rs", "debugged"))
    assert "Ran 1× in the trace `test`\n\n`` _loud = `loud` <b> ``" in hover["contents"]["value"]


def test_what_cannot_be_captured_is_told_before_the_run(traced):
    before = traced.done.stderr.partition("Running")[0]
    assert "awkward: `_pointer` (`*const u8`) is not captured: a raw pointer is not plain data." in before
    assert "awkward: argument 2 (`(u8, u8)`) is not captured" in before
    assert "constant is not captured, because it is a `const fn`." in before
    assert samples(traced, "awkward") == [[("_pointer", "_"), ("_kept", "3")]]


def test_doctests_build_and_a_cache_is_not_asked_for_instrumented_crates(traced):
    assert "1 passed" in traced.done.stdout.partition("engine/src/lib.rs - in_thread")[2]
    assert (traced.root / "cache.log").read_text().split() == ["unrelated"]
    assert sorted(path.name for path in (traced.root / "target").iterdir() if path.is_dir()) == [
        "mimir",
        "mimir-traces",
    ]


def test_the_doctor_lists_calls_with_no_link(traced):
    listed = traced.client.request("mimir/doctor")["text"].partition("had no static link")[2]
    assert "runs::unforeseen ran engine::by_address 1×" in listed
    assert "engine::tasks" not in listed
    assert "Guard" not in listed


def test_the_protocol_page_has_every_field_that_a_trace_adds(traced):
    page = (Path(__file__).parents[2] / "docs/protocol.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", page.replace("```", "`")))))
    for method, params in (("ran", {}), ("ran", {"symbol": "plain"}), ("callers", {"symbol": "plain", "ran": True})):
        answer = traced.client.request(f"mimir/{method}", params)
        assert {*answer, *answer["trace"], *answer["items"][0]} - documented == set()


def test_an_unknown_trace_is_refused(traced):
    with pytest.raises(ResponseError, match="There is no trace called old; there is test"):
        traced.client.request("mimir/callers", {"symbol": "worker", "trace": "old"})


def test_the_command_line_prints_counts(traced):
    line = at(traced.root / LIB, "shape.area()")["position"]["line"] + 1
    printed = mimir(traced.root, "targets", f"{LIB}:{line}", "--ran", "--cached").stdout.splitlines()
    assert [printed[0], *(line.rpartition("  ")[2] for line in printed[1:])] == [
        "2 targets ran",
        "ran 1,204×",
        "ran 602×",
    ]


def test_moved_code_keeps_its_counts_and_changed_code_is_stale(traced):
    moved = "pub fn worker() {\n    (0..1000).for_each(|_| in_thread());\n}"
    text = (traced.root / LIB).read_text(encoding="utf-8")
    text = text.replace(moved, f"pub use pool::worker;\nmod pool {{ use super::*;\n{moved}\n}}\npub fn added() {{}}")
    traced.client.save(traced.root / LIB, "// More lines.\n\n" + text.replace(".next() // first\n", ".next()"))
    assert lenses(traced, "fn worker")["ran"]["title"] == "ran 8×"
    assert sites(traced, "Link::next") == [3, 3, 0, 1]
    assert "newer" in traced.client.request("mimir/ran", {"symbol": "added"})["incomplete"]

    edit(traced, "shapes[0]", "shapes[1]")
    assert lenses(traced, "fn measure")["ran"]["title"] == "ran 602× · stale"
    assert lenses(traced, "shape.area()")["targets"]["title"] == "3 targets"
    assert sites(traced, "<Round as Shape>::area") == [None, None]
