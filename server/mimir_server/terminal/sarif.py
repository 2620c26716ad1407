"""The answer of `mimir/check` as SARIF 2.1.0, for code-scanning services."""

from importlib.metadata import version
from pathlib import Path

from mimir_server.text.documents import Json
from mimir_server.text.spelling import path_of
from mimir_server.text.steps import steps
from mimir_server.working_tree import top_of

_ROOT = "WORKSPACE"


def sarif(answer: Json) -> Json:
    """Services read a file's name from the top of the repository, which may lie above the workspace."""
    workspace = _in_real_folder(answer["uri"]).parent
    root = (top_of(workspace) or workspace).as_uri().removesuffix("/") + "/"
    rules = [{"id": rule["name"], "shortDescription": {"text": _text(rule["name"])}} for rule in answer["rules"]]
    notes = [{"level": "warning", "message": {"text": _text(answer["incomplete"])}}] if answer["incomplete"] else []
    run = {
        "tool": {"driver": {"name": "mimir", "version": version("mimir-ls"), "rules": rules}},
        "invocations": [{"executionSuccessful": not notes, "toolExecutionNotifications": notes}],
        "originalUriBaseIds": {_ROOT: {"uri": root}},
        "columnKind": "utf16CodeUnits",
        "results": [_result(item, root) for item in answer["items"]],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(item: Json, root: str) -> Json:
    entry = _location(item["uri"], item["selectionRange"], root, item["name"])
    path = [entry, *(_location(site["uri"], site["range"], root, said) for site, said in steps(item["witness"]))]
    return {
        "ruleId": item["rule"],
        "level": "error" if item["evidenced"] else "warning",
        "message": {"text": _text(item["message"])},
        "locations": [entry],
        "codeFlows": [{"threadFlows": [{"locations": [{"location": step} for step in path]}]}],
        "partialFingerprints": {"entry/v1": f"{item['rule']} {item['path']}"},
    }


def _location(uri: str, place: Json, root: str, message: str) -> Json:
    real = _in_real_folder(uri).as_uri()
    uri = real if real.startswith(root) else uri
    artifact = {"uri": uri.removeprefix(root), "uriBaseId": _ROOT} if uri.startswith(root) else {"uri": uri}
    region = {
        f"{end}{name}": place[end][key] + 1
        for end in ("start", "end")
        for name, key in (("Line", "line"), ("Column", "character"))
    }
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}, "message": {"text": _text(message)}}


def _in_real_folder(uri: str) -> Path:
    """Git knows no path that leads through a link."""
    path = path_of(uri) or Path()
    return path.parent.resolve() / path.name


def _text(message: str) -> str:
    """In a SARIF message, brackets make a link and braces a placeholder."""
    return message.translate(str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}))
