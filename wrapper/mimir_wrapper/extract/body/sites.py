"""The last steps on a function's sites: one site for each place, and the mark on those that an attribute macro made."""

from msgspec.structs import replace

from mimir_wrapper.extract.function_facts import Site
from mimir_wrapper.extract.source_map.anchors import Anchor
from mimir_wrapper.facts.kinds import EdgeKind, Via

# The functions that `.await` and `..=` call. All other syntax calls the methods of traits.
_DESUGARED = ("]new_unchecked().", "/get_context().", "[`RangeInclusive<Idx>`]new().")


def merged(sites: list[Site]) -> list[Site]:
    """A macro, or the end of a scope, can put one site in several blocks."""
    found: dict[object, Site] = {}
    for site in sites:
        key = site.source, site.target, site.how, site.where, site.obligation
        first = found.setdefault(key, site)
        if site.block != first.block and site.block not in first.other_blocks:
            found[key] = replace(first, other_blocks=(*first.other_blocks, site.block))
    return list(found.values())


def marked_generated(sites: list[Site], anchor: Anchor) -> list[Site]:
    """For a function under an attribute macro.

    What the macro wrote stands in the attribute, or at the function's name for want of a place. A macro can also lend
    its code the place of yours, and then a callee is not named where it is called.
    """
    line, column, *_ = anchor.file.range(anchor.name_at, anchor.name_at)
    name = line - anchor.file.line(anchor.first), column

    def is_generated(site: Site) -> bool:
        where, callee = site.where, site.target or ""
        if where.file or where.named:
            return False
        if where.in_macro:
            return (where.line, where.column) == name
        is_unnamed = site.kind == EdgeKind.CALLS and site.how == Via.STATIC and not _is_of_syntax(callee)
        return is_unnamed or (where.end_line, where.end_column) <= name

    return [replace(site, generated=True) if is_generated(site) else site for site in sites]


def _is_of_syntax(callee: str) -> bool:
    is_of_trait = "][" in callee or ("#" in callee and "impl#" not in callee)
    return is_of_trait or callee.endswith(_DESUGARED) or not callee.endswith("().")
