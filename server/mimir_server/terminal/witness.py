"""Printing witness paths."""

from rich.text import Text

from mimir_server.terminal.output import Node, columns, full_name, item_line, place
from mimir_server.text.documents import Json

_PROCESS = "process"


def hop_nodes(witness: list[Json]) -> list[Node]:
    """A line for each hop after the first, at the site where the one before gets there."""
    return [
        Node(
            item_line(
                hop | {"name": _name(hop), "evidenced": hop["site"]["evidenced"]},
                _tag(hop["site"]["via"]),
                at=hop["site"],
            )
        )
        for hop in witness[1:]
    ]


def witnessed_node(item: Json, why: bool, *tags: str) -> Node:
    """With `why` the hops stand below the item; otherwise the names between the ends follow it on its line."""
    vias = [hop["site"]["via"] for hop in item["witness"][1:]]
    line = item_line(item, *tags, *([_tag(_PROCESS)] if _PROCESS in vias else []))
    if why:
        return Node(line, hop_nodes(item["witness"]))
    between = " → ".join(_name(hop) for hop in item["witness"][1:-1])
    return Node(Text("  ").join([line, Text(f"through {between}", "dim")]) if between else line)


def with_possible(summary: str, answer: Json) -> str:
    return summary + (f" ({answer['possible']} only possibly)" if answer["possible"] else "")


def named(item: Json) -> Text:
    return columns((full_name(item), "bold"), (place(item), "cyan"))


def _name(hop: Json) -> str:
    return str(hop.get("instance", hop["name"]))


def _tag(via: str) -> str:
    return "starts a process" if via == _PROCESS else via
