"""`#[cfg_attr(mimir, mimir::table(name = "orders", read, write))]`"""

from collections.abc import Iterator, Set
from typing import NamedTuple

from mimir_wrapper.compiler.attributes import Meta, arguments, metas, string
from mimir_wrapper.compiler.tokens import Tokens, spell
from mimir_wrapper.facts import cfg_predicate
from mimir_wrapper.facts.kinds import Access

OPTION = "mimir"
FLAGS = ("--cfg", OPTION, "-Zcrate-attr=feature(register_tool)", f"-Zcrate-attr=register_tool({OPTION})")
_EXAMPLE = 'Write `mimir::table(name = "orders", read, write)`, with `read`, `write` or both.'
NOT_ON_A_FUNCTION = "`mimir::table` belongs on a function. Move it to each function that uses the table."
_LONGEST_QUOTE = 12  # tokens


class Declared(NamedTuple):
    table: str = ""
    accesses: tuple[Access, ...] = ()
    mistake: str = ""  # a sentence, in place of the others


def in_source(tokens: Tokens, options: Set[str]) -> Iterator[tuple[int, Meta]]:
    """Our attributes whose other conditions hold, each after the `[` of the attribute that it stands in."""
    words = tokens.words
    for opener in [at - 1 for at, word in enumerate(words) if word == "cfg_attr" and words[at - 1] == "["]:
        for meta in metas(tokens, opener):
            is_ours = words[meta.start] in (OPTION, "table") and (OPTION, False) in cfg_predicate.options(
                meta.condition
            )
            if is_ours and cfg_predicate.holds(meta.condition, options | {OPTION}) is not False:
                yield opener, meta


def in_expansion(tokens: Tokens, openers: list[int]) -> list[Declared]:
    """Of one item, in a crate that was expanded with FLAGS."""
    ours = [at for at in openers if tokens.words[at + 1 : at + 4] == [OPTION, "::", "table"]]
    return [declared(tokens, at + 1, tokens.partner[at]) for at in ours]


def declared(tokens: Tokens, start: int, end: int) -> Declared:
    words = tokens.words
    if words[start : start + 3] != [OPTION, "::", "table"]:
        path = next((at for at in range(start, end) if words[at] in ("(", "=")), end)
        return _mistake(f"Mímir has no attribute `{_quoted(words, start, path)}`.")
    if words[start + 3] != "(" or tokens.partner[start + 3] != end - 1:
        return _mistake("`mimir::table` takes its arguments in parentheses.")
    names, accesses = [], set()
    for first, last in arguments(tokens, start + 3):
        if words[first] == "name":
            names.append(string(words[first + 2]) if last == first + 3 and words[first + 1] == "=" else None)
        elif last == first + 1 and words[first] in (Access.READ, Access.WRITE):
            accesses.add(Access(words[first]))
        else:
            return _mistake(f"`mimir::table` has no argument `{_quoted(words, first, last)}`.")
    if len(names) != 1:
        return _mistake("`mimir::table` takes one `name`; give each table its own attribute." if names else _NO_NAME)
    name = names[0]
    if not name or name != name.strip() or not name.isprintable():
        return _mistake("A table's `name` must be a string of printable characters, with no space at either end.")
    if not accesses:
        return _mistake(f"`mimir::table` does not say what is done to `{name}`.")
    return Declared(name, tuple(sorted(accesses)))


_NO_NAME = "`mimir::table` has no `name`."


def _mistake(sentence: str) -> Declared:
    return Declared(mistake=f"{sentence} {_EXAMPLE}")


def _quoted(words: list[str], start: int, end: int) -> str:
    return " ".join(spell(words[start : min(end, start + _LONGEST_QUOTE)]).split())[:80]
