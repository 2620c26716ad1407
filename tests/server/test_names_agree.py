"""Requests, commands and settings are named alike in Python, in the VS Code extension and in the docs."""

import json
import re
import subprocess
import sys
from pathlib import Path

import msgspec

from mimir_server.annotations.lens_kinds import KINDS
from mimir_server.cli import command_names, parser
from mimir_server.lsp.client import STATUS
from mimir_server.lsp.server import HANDLERS
from mimir_server.requests import METHODS, question
from mimir_server.settings import SECTION, Settings

ROOT = Path(__file__).parents[2]
PROTOCOL, COMMAND_LINE, VSCODE = (
    (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8") for name in ("protocol", "command-line", "vscode")
)
CONTRIBUTES = json.loads((ROOT / "editors/vscode/package.json").read_text(encoding="utf-8"))["contributes"]
EXTENSION = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "editors/vscode/src").rglob("*.ts"))
EXTENSION_COMMANDS = (ROOT / "editors/vscode/src/commands.ts").read_text(encoding="utf-8")
SERVED = {method for method in (*HANDLERS, *METHODS, STATUS) if method.startswith("mimir/")}
DEFAULTS = {
    f"{SECTION}.{group}.{name}": value
    for group, values in json.loads(msgspec.json.encode(Settings())).items()
    for name, value in values.items()
}


def extension_settings():
    groups = CONTRIBUTES["configuration"]
    return {
        name: setting["default"]
        for group in (groups if isinstance(groups, list) else [groups])
        for name, setting in group["properties"].items()
    }


def test_the_protocol_page_has_every_request_and_no_other():
    assert set(re.findall(r"`(mimir/\w+)`", PROTOCOL)) == SERVED


def test_the_protocol_page_has_every_parameter():
    names = {field.encode_name for method in METHODS for field in msgspec.structs.fields(question(method).params)}
    assert [name for name in names if not re.search(rf"`{name}\b", PROTOCOL)] == []


def test_the_extension_sends_only_requests_that_are_served():
    assert set() < set(re.findall(r"""["'`](mimir/\w+)["'`]""", EXTENSION)) <= SERVED


def test_the_protocol_page_has_every_setting_with_its_default():
    rows = re.findall(r"^\| `(mimir\.[\w.]+)` \| `(.*?)` \|", PROTOCOL, re.MULTILINE)
    assert {name: json.loads(default) for name, default in rows} == DEFAULTS


def test_every_question_has_a_command_in_the_extension():
    asked = set(re.findall(r"""\.ask\(\s*["`](mimir/\w+)""", EXTENSION))
    by_direction = {"mimir/callers", "mimir/callees"}
    assert {*METHODS, "mimir/diff"} - asked == by_direction


def test_the_extension_offers_every_setting_with_the_same_default_but_starts_quieter():
    offered = extension_settings()
    quiet = dict.fromkeys(("mimir.callHierarchy.enable", "mimir.lens.reach", "mimir.lens.tests"), False)
    assert {name: offered.get(name, "absent") for name in DEFAULTS} == DEFAULTS | quiet


def test_the_extension_s_own_settings_and_palette_commands_are_on_its_page():
    hidden = {entry["command"] for entry in CONTRIBUTES["menus"].get("commandPalette", ()) if entry["when"] == "false"}
    commands = [command for command in CONTRIBUTES["commands"] if command["command"] not in hidden]
    assert [name for name in extension_settings() if name not in DEFAULTS and f"`{name}`" not in VSCODE] == []
    assert [command["command"] for command in commands if command["title"].lower() not in VSCODE.lower()] == []


def test_every_lens_has_a_switch_and_a_command_that_the_extension_knows():
    for name, kind in KINDS.items():
        assert f"mimir.lens.{name}" in DEFAULTS
        assert f"`{kind.command}`" in PROTOCOL
        assert re.search(rf"^ +(async )?{kind.command.removeprefix('mimir.')}\b", EXTENSION_COMMANDS, re.MULTILINE)


def test_the_command_line_page_has_every_subcommand_and_option():
    assert set(re.findall(r"^\| `mimir ([\w-]+)", COMMAND_LINE, re.MULTILINE)) == set(command_names())
    (subcommands,) = parser(command_names())._subparsers._group_actions
    usage = " ".join(command.format_help() for command in subcommands.choices.values())
    assert set(re.findall(r"--[a-z][\w-]+", usage)) <= set(re.findall(r"--[a-z][\w-]+", COMMAND_LINE))


def test_declaring_the_subcommands_loads_no_heavy_library():
    code = "import sys; from mimir_server import cli; cli.parser(cli.command_names()); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "mimir_server.requests.reach" in loaded
    assert {"numpy", "pyarrow", "pygls"}.isdisjoint(loaded)


def test_lenses_and_diagnostics_without_rules_do_not_wait_for_graphblas():
    code = "import sys; from mimir_server.lsp.features import code_lens, diagnostics; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "mimir_graph.queries.counts" in loaded
    assert "graphblas" not in loaded
