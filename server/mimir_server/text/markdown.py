"""Putting names from the source into Markdown, where they must stay text."""

import re
from collections.abc import Iterable, Sequence


def code(text: str) -> str:
    text = " ".join(text.split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def plain(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#!]", r"\\\g<0>", " ".join(text.split()))


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *([cell.replace("|", "\\|") for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_plain_text(markdown: str) -> str:
    """Paragraphs without their markup, and tables as aligned columns."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    def text(node: SyntaxTreeNode) -> str:
        return "".join(map(text, node.children)) if node.children else node.content if node.token else ""

    def block(node: SyntaxTreeNode) -> str:
        if node.type != "table":
            return text(node)
        rows = [[text(cell) for cell in row.children] for part in node.children for row in part.children]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    document = SyntaxTreeNode(MarkdownIt("commonmark", {"html": False}).enable("table").parse(markdown))
    return "\n\n".join(map(block, document.children))
