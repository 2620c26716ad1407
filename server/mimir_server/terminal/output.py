"""Printing answers: as JSON, or as trees with `file:line`, in colour on a terminal."""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from rich.console import Console
from rich.text import Text

from mimir_server.text.documents import Json
from mimir_server.text.spelling import path_of
from mimir_server.wording import in_bytes, listed, times

_TABLE = 18  # its SymbolKind


class Node(NamedTuple):
    text: Text
    children: Sequence["Node"] = ()


def show(args: Namespace, answer: Json, render: Callable[[Json], Iterable[Text]]) -> int:
    """Print an answer, and then on standard error what it lacks. Returns the exit status for an answer."""
    if args.json:
        print_json(answer)
        return 0
    print_lines(render(answer))
    if (rest := answer["total"] - len(answer["items"])) > 0:
        note(f"{rest} more are left out; raise --limit to see them.")
    if answer["incomplete"]:
        note(answer["incomplete"])
    if widened := answer.get("widened"):
        note(f"The type arguments of {listed(widened)} passed a limit, so what their calls run is only possible.")
    return 0


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def print_lines(lines: Iterable[Text]) -> None:
    console = Console(highlight=False, soft_wrap=True)
    for line in lines:
        if console.is_terminal:
            console.print(line)
        else:  # much faster, and it leaves tabs alone
            print(line.plain)


def note(message: str) -> None:
    sys.stdout.flush()
    Console(stderr=True, soft_wrap=True).print(Text.assemble(("note: ", "bold yellow"), message))


def tree(head: Text, nodes: Sequence[Node]) -> Iterable[Text]:
    """rich's own tree wraps at the terminal's width, which would break `file:line` for other tools."""
    yield head
    for index, node in enumerate(nodes):
        first, rest = ("└─ ", "   ") if index == len(nodes) - 1 else ("├─ ", "│  ")
        for number, line in enumerate(tree(*node)):
            yield Text.assemble((rest if number else first, "dim"), line)


def full_name(item: Json) -> str:
    return str(item.get("fullName", item["path"]))


def heading(answer: Json, summary: str) -> Text:
    subjects = answer["subjects"]
    names = listed(list(dict.fromkeys(map(full_name, subjects))))
    return columns((names, "bold"), (place(subjects[0]) if subjects else "", "cyan"), summary)


def item_line(item: Json, *tags: str, at: Json | None = None) -> Text:
    """An item's name, its place or else that of the site `at`, and what there is to say of it."""
    possible = not item.get("evidenced", True)
    is_library = item["outside"] and item["kind"] != _TABLE
    words = [*tags, "possible" if possible else "", "test" if item["test"] else "", "outside" if is_library else ""]
    if item.get("ignored"):
        words.append("ignored")
    line = columns((item["name"], "bold"), (place(at or item), "cyan"), (", ".join(filter(None, words)), "yellow"))
    line.style = "dim" if possible else ""
    return line


def ran_tag(counted: Json) -> str:
    """Of anything that can have a trace's count."""
    return "" if counted.get("ran") is None else f"ran {times(counted['ran'])}" + " (stale)" * counted.get("stale", 0)


def with_sites(item: Json, tag: Callable[[Json], str]) -> Node:
    """One line for an item with one site, and else a line for each site below it."""
    sites = item["sites"]
    if len(sites) == 1:
        return Node(item_line(item, tag(sites[0]), at=sites[0]))
    doubtful = ["possible" if item.get("evidenced", False) and not site["evidenced"] else "" for site in sites]
    words = (", ".join(filter(None, (tag(site), doubt))) for site, doubt in zip(sites, doubtful, strict=True))
    lines = (columns((place(site), "cyan"), (said, "yellow")) for site, said in zip(sites, words, strict=True))
    return Node(item_line(item), [Node(line) for line in lines])


def artifact_summary(artifact: Json, profile: str) -> str:
    matched = f"{artifact['matched']} of the workspace's {artifact['workspaceSymbols']} symbols matched"
    return f"{artifact['name']} ({profile}): {in_bytes(artifact['codeSize'])} of code, {matched}"


def shell_command(run: Json) -> str:
    """Cargo finds its configuration from the working directory, so outside the workspace the command changes it."""
    command = shlex.join(["cargo", *run["args"]])
    return command if Path.cwd().is_relative_to(run["cwd"]) else f"(cd {shlex.quote(run['cwd'])} && {command})"


def columns(*cells: str | tuple[str, str]) -> Text:
    return Text("  ").join(text for cell in cells if (text := Text.assemble(cell)))


def place(located: Json) -> str:
    """`file:line` of an item or a site, relative to the working directory where it lies below it."""
    if located["uri"] is None:
        return ""
    start = (located.get("selectionRange") or located["range"])["start"]
    return f"{_shown(located['uri'])}:{start['line'] + 1}"


@cache
def _shown(uri: str) -> str:
    path = str(path_of(uri))
    return min(os.path.relpath(path), path, key=lambda text: (text.count("../") > 2, len(text)))
