"""What `mimir diff` prints: a tree for a terminal, or Markdown for a pull request."""

import os
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from rich.text import Text

from mimir_server.terminal.output import Node, columns, full_name, place, tree
from mimir_server.text.documents import Json
from mimir_server.text.markdown import code, plain, table
from mimir_server.text.spelling import path_of

_COLOURS = {"added": "green", "removed": "red"}
_MOST_COMMAND_CHARACTERS = 8_000  # a comment on a pull request holds about 65,000


class _Row(NamedTuple):
    what: str
    subject: str
    more: list[str]  # names, each leading to the next
    located: Json


def _name(item: Json) -> str:
    return full_name(item) if item["outside"] else str(item["name"])


def _changed(item: Json) -> _Row:
    return _Row(item["change"], item["name"], [], item)


def _use(item: Json) -> _Row:
    target = item["target"]
    names = [_name(target)] if target else []
    how = item.get("via") or item["access"]
    what = item["change"] + (f" ({how})" if how not in ("static", "write") else "")
    return _Row(what, item["name"], names, item["site"] or item)


def _witnessed(what: str, item: Json) -> _Row:
    names = [_name(hop) for hop in item["witness"][1:]]
    return _Row(" ".join(filter(None, (what, "" if item["evidenced"] else "(possible)"))), item["name"], names, item)


# The key in the answer, the title, the heads of the columns, and the row of an item.
_SECTIONS: tuple[tuple[str, str, tuple[str, str, str], Callable[[Json], _Row]], ...] = (
    ("bypasses", "New gate bypasses", ("Rule", "Entry", "Path"), lambda item: _witnessed(item["rule"], item)),
    ("functions", "Functions", ("Change", "Function", ""), _changed),
    ("declarations", "Declarations", ("Change", "Item", ""), _changed),
    ("effects", "New effects", ("Effect", "Function", "Path"), lambda item: _witnessed(item["effect"], item)),
    ("writers", "Field writers", ("Change", "Writer", "Field"), _use),
    ("calls", "Calls", ("Change", "Caller", "Callee"), _use),
    ("tests", "Tests that reach the changes", ("", "Test", "Path"), lambda item: _witnessed("", item)),
)


def text(answer: Json) -> Iterator[Text]:
    def line(row: _Row) -> Node:
        names = " → ".join([row.subject, *row.more])
        where = place(row.located) + (f" at {answer['base'][:7]}" if row.what.startswith("removed") else "")
        colour = _COLOURS.get(row.what.partition(" ")[0], "yellow")
        return Node(columns((row.what, colour), (names, "bold"), (where, "cyan")))

    sections = []
    for key, title, _, row in _SECTIONS:
        if total := answer[key]["total"]:
            lines = [line(row(item)) for item in answer[key]["items"]]
            if total > len(lines):
                lines.append(Node(Text(f"{total - len(lines)} more; raise --limit to see them", "dim")))
            sections.append(Node(Text(f"{title}: {total}"), lines))
    yield from tree(Text(_headline(answer)), [*sections, *(Node(Text(remark)) for remark in _remarks(answer))])


def markdown(answer: Json, top: Path) -> Iterator[str]:
    """Files are relative to the repository's `top`."""

    def cells(row: _Row) -> list[str]:
        start = (row.located.get("selectionRange") or row.located["range"])["start"]
        where = code(f"{os.path.relpath(path_of(row.located['uri']) or top, top)}:{start['line'] + 1}")
        if row.what.startswith("removed"):
            where += f" at {answer['base'][:7]}"
        return [plain(row.what).replace("\\|", "|"), code(row.subject), " → ".join(map(code, row.more)), where]

    yield f"### {_headline(answer)}"
    if answer["incomplete"]:
        yield f"\n> **Incomplete.** {plain(answer['incomplete'])}"
    for key, title, heads, row in _SECTIONS:
        if total := answer[key]["total"]:
            rows = [cells(row(item)) for item in answer[key]["items"]]
            used = [column for column in range(len(heads) + 1) if any(each[column] for each in rows)]
            yield f"\n#### {title}: {total}"
            if rows:
                head, *body = ([each[column] for column in used] for each in ([*heads, "Where"], *rows))
                yield f"\n{table(head, body)}"
            if total > len(rows):
                yield f"\n{total - len(rows)} more are left out."
    yield from (f"\n{plain(remark)}" for remark in _remarks(answer))
    runs = "".join(f"\n    {shlex.join(['cargo', *run['args']])}" for run in answer["tests"]["runs"])
    if 0 < len(runs) <= _MOST_COMMAND_CHARACTERS:
        yield f"\nTo run them:\n{runs}"


def _remarks(answer: Json) -> list[str]:
    doctests = [f"The doctests of {', '.join(names)} are selected."] if (names := answer["tests"]["doctests"]) else []
    return [*(reason["message"] for reason in answer["tests"]["reasons"]), *doctests]


def _headline(answer: Json) -> str:
    sides = f"from {answer['base'][:7]} to {answer['commit'][:7] if answer['commit'] else 'the working tree'}"
    if any(answer[key]["total"] for key, *_ in _SECTIONS) or answer["tests"]["doctests"]:
        return f"Changes {sides}"
    caveat = ", as far as it could be compared" if answer["incomplete"] else ""
    return f"No change in the workspace's MIR {sides}{caveat}"
