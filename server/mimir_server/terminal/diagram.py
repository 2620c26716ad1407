"""A graph as DOT or Mermaid. Labels come from the source, so both escape all that could be read as syntax."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple


class Box(NamedTuple):
    key: str
    lines: Sequence[str]
    group: str = ""
    bold: bool = False


class Arrow(NamedTuple):
    source: str
    target: str
    label: str = ""
    style: str = "solid"  # or `bold`, or `dashed`


class Diagram(NamedTuple):
    boxes: Sequence[Box]
    arrows: Sequence[Arrow]
    direction: str  # `LR` or `TB`

    def lines(self, form: str) -> Iterator[str]:
        names = {box.key: f"n{number}" for number, box in enumerate(self.boxes)}
        ordered = groupby(sorted(self.boxes, key=lambda box: box.group), key=lambda box: box.group)
        groups = [(group, [box._replace(key=names[box.key]) for box in boxes]) for group, boxes in ordered]
        arrows = [
            arrow._replace(source=names[arrow.source], target=names[arrow.target])
            for arrow in self.arrows
            if arrow.source in names and arrow.target in names
        ]
        return (_dot if form == "dot" else _mermaid)(groups, arrows, self.direction)


def _dot(groups: list[tuple[str, list[Box]]], arrows: list[Arrow], direction: str) -> Iterator[str]:
    yield from ("digraph {", f"  rankdir={direction};", '  node [shape=box, fontname="monospace"];')
    for number, (group, boxes) in enumerate(groups):
        indent = "    " if group else "  "
        if group:
            yield from (f"  subgraph cluster_{number} {{", f'    label="{_dot_text(group)}";')
        for box in boxes:
            label = "".join(f"{_dot_text(line)}\\l" for line in box.lines)
            yield f'{indent}{box.key} [label="{label}"{", penwidth=2" if box.bold else ""}];'
        if group:
            yield "  }"
    for arrow in arrows:
        yield f'  {arrow.source} -> {arrow.target} [label="{_dot_text(arrow.label)}", style={arrow.style}];'
    yield "}"


def _mermaid(groups: list[tuple[str, list[Box]]], arrows: list[Arrow], direction: str) -> Iterator[str]:
    yield f"flowchart {direction}"
    for number, (group, boxes) in enumerate(groups):
        indent = "    " if group else "  "
        if group:
            yield f'  subgraph g{number} ["{_mermaid_text(group)}"]'
        for box in boxes:
            yield f'{indent}{box.key}["{"<br>".join(map(_mermaid_text, box.lines))}"]'
        if group:
            yield "  end"
        yield from (f"  style {box.key} stroke-width:3px" for box in boxes if box.bold)
    for arrow in arrows:
        line = {"solid": "-->", "bold": "==>", "dashed": "-.->"}[arrow.style]
        label = f'|"{_mermaid_text(arrow.label)}"|' if arrow.label else ""
        yield f"  {arrow.source} {line}{label} {arrow.target}"


def _dot_text(text: str) -> str:
    return re.sub(r'["\\]', r"\\\g<0>", " ".join(text.split())).replace("&", "&amp;")


def _mermaid_text(text: str) -> str:
    return re.sub(r"""["#$%&*<>\\`|]|(?<![^\W_])_""", lambda found: f"#{ord(found[0])};", " ".join(text.split()))
