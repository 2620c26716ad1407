"""Which item owns each token of a file, and the names among those tokens.

MIR does not show all that an item depends on. A const in an array's length, a macro, a type alias or the order of an
enum's variants leaves no trace there. So every token that is compiled goes to exactly one stretch, and each stretch is
stored as a hash and its names. A token belongs to the innermost item around it, and a type owns its fields and
variants. What no item claims belongs to the module, so code that we could not place is never lost.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

import xxhash

from mimir_wrapper.compiler.items import Item
from mimir_wrapper.compiler.signatures import use_paths
from mimir_wrapper.compiler.source import SourceFile
from mimir_wrapper.compiler.tokens import is_identifier, plain
from mimir_wrapper.extract.emit import token_names
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.source_text import Part, SourceText

_HOLDERS = ("mod", "impl", "trait")


@dataclass(slots=True)
class _Stretch:
    first: int
    last: int
    part: Part | None  # None for what cfg removes
    owners: list[int] = field(default_factory=list)  # several, where a macro repeats what it is given
    item: Item | None = None
    ranges: list[tuple[int, int]] = field(default_factory=list)  # itself, without the stretches inside it


def file_owners(locator: Locator, file: SourceFile, numbers: list[int]) -> list[int]:
    """The modules that a file is. One that `include!` reads belongs to the module of its items, or to the crate."""
    modules = [number for number, (own, _) in locator.module_files.items() if own is file]
    return modules or [locator.defs[numbers[0]].parent if numbers else 0]


def source_texts(locator: Locator, file: SourceFile, numbers: list[int]) -> Iterator[tuple[str, SourceText]]:
    """With the id of each one's row. `numbers` are the definitions that stand in the file."""
    whole = _Stretch(0, len(file.words) - 1, Part.ITEM, file_owners(locator, file, numbers))
    stretches = _nested(locator, whole, sorted(_stretches(locator, file, numbers), key=lambda s: (s.first, -s.last)))
    spelled, joined = token_names.spelled(file), defaultdict(list)
    for anchor in (locator.anchors[number] for number in numbers):
        if anchor.item and not anchor.generated and not anchor.item.name.isdigit():
            spelled[anchor.name_at] = ""  # a declaration is no use
    for stretch in stretches:
        for owner in stretch.owners if stretch.part else ():
            joined[owner, stretch.part].append(stretch)
    hashes: dict[tuple[int, Part | None], str] = {}
    for (owner, part), own in joined.items():
        assert part
        ranges = [each for stretch in own for each in stretch.ranges]
        words = [word for first, end in ranges for word in file.words[first:end]]
        if part == Part.IMPORTS:
            names = [name for stretch in own if stretch.item for name in _imports(file, stretch.item)]
            words = sorted(words)
        else:
            texts = set[str]().union(*(spelled[first:end] for first, end in ranges))
            names = [name for text in texts for name in token_names.names_of(text)]
        if locator.defs[owner].keyword == "fn" and locator.defs[owner].has_body:
            words = token_names.without_variable_names(words)
        if locator.defs[owner].keyword in _HOLDERS:  # these end its invocations, or pad the file
            words = [word for word in words if word not in (";", "")]
        # A build script can write the folders of this checkout into its output.
        hashes[owner, part] = _hash([locator.sources.folders.without(" ".join(words))])
        key = locator.defs[owner].moniker
        suffix = f"{part} {posixpath.basename(file.name)}" if owner in whole.owners else part
        yield _id(key, suffix), SourceText(key, part, hashes[owner, part], " ".join(sorted(set(names))))
    yield from _made_by_macros(locator, file, numbers, stretches, hashes)


def _stretches(locator: Locator, file: SourceFile, numbers: list[int]) -> Iterator[_Stretch]:
    written: dict[Item, _Stretch] = {}
    for number in numbers:
        anchor, definition = locator.anchors[number], locator.defs[number]
        is_own = anchor.item and not anchor.in_definition and definition.keyword not in ("field", "variant")
        if is_own and anchor.item and not (anchor.generated and locator.anchors[definition.parent].item is anchor.item):
            stretch = _Stretch(anchor.first, anchor.last, Part.ITEM, [], anchor.item)
            written.setdefault(anchor.item, stretch).owners.append(number)
    yield from written.values()
    claimed = {item.start for item in written}
    yield from (_Stretch(first, last, None) for first, last in set(locator.disabled(file)) if first not in claimed)
    if "test" not in locator.options:
        tests = (item for item in file.walk() if item.start not in claimed and _is_test(file, item))
        yield from (_Stretch(item.start, item.end, None) for item in tests)
    yield from (_Stretch(item.start, item.end, Part.IMPORTS, [], item) for item in file.walk() if item.kind == "use")
    for call in file.macro_calls:
        first = call.name_at
        while first > 1 and file.words[first - 1] == "::" and is_identifier(file.words[first - 2]):
            first -= 2
        yield _Stretch(first, call.end, Part.INVOCATIONS)


def _is_test(file: SourceFile, item: Item) -> bool:
    """`#[test]` and its kin remove their function from a build that is no test."""
    attributes = (file.words[opener : file.tokens.partner[opener]] for opener in item.attributes)
    paths = (takewhile(lambda word: word not in ("(", "="), words) for words in attributes)
    return item.kind == "fn" and any("test" in word or word == "bench" for path in paths for word in path)


def _nested(locator: Locator, whole: _Stretch, ordered: list[_Stretch]) -> list[_Stretch]:
    """Those that count where they stand, each with its `ranges`."""
    kept, around, at = [whole], [whole], 0

    def advance(end: int) -> None:
        nonlocal at
        while len(around) > 1 and around[-1].last < end:
            closed = around.pop()
            closed.ranges.append((at, at := max(at, closed.last + 1)))
        around[-1].ranges.append((at, at := max(at, end)))

    for stretch in ordered:
        advance(stretch.first)
        outer = around[-1]
        keyword = locator.defs[outer.owners[0]].keyword if outer.owners else ""
        if stretch.part is None:
            counts = keyword != "macro"  # another crate may expand it, under other options
        elif stretch.part == Part.ITEM:
            counts = True
        elif stretch.part == Part.IMPORTS:
            counts, stretch.owners = keyword == "mod", outer.owners
        else:
            is_in_header = outer.item is not None and stretch.first < (outer.item.body or 0)
            counts, stretch.owners = keyword in _HOLDERS and outer.part == Part.ITEM and not is_in_header, outer.owners
        if counts:
            kept.append(stretch)
            around.append(stretch)
    advance(whole.last + 1)
    return kept


def _made_by_macros(
    locator: Locator,
    file: SourceFile,
    numbers: list[int],
    stretches: list[_Stretch],
    hashes: dict[tuple[int, Part | None], str],
) -> Iterator[tuple[str, SourceText]]:
    """An item that stands at an invocation changes with it, and one at an attribute with the item below that."""
    below = {opener - 1: each for each in stretches if each.item and each.owners for opener in each.item.attributes}
    known: dict[tuple[int, int], str] = {}
    for number in numbers:
        anchor, definition = locator.anchors[number], locator.defs[number]
        place, parent = (anchor.first, anchor.last), locator.anchors[definition.parent]
        if not number or anchor.item or anchor.floating or (parent.file is file and parent.first == anchor.first > 0):
            continue
        if place not in known:
            item = below.get(anchor.first)
            words = file.words[anchor.first : anchor.last + 1]
            known[place] = hashes[item.owners[0], item.part] if item else _hash(words)
        yield _id(definition.moniker, Part.ORIGIN), SourceText(definition.moniker, Part.ORIGIN, known[place], "")


def _imports(file: SourceFile, item: Item) -> Iterator[str]:
    visible = "" if item.visibility is None else "pub:"
    for path, name in use_paths(file.tokens, item.keyword + 1, item.end):
        yield f"{visible}{plain(name)}={'::'.join(path)}"


def _id(owner: str, suffix: str) -> str:
    return f"{owner}{moniker.escape(f'text={suffix}')}:"


def _hash(words: list[str]) -> str:
    return xxhash.xxh3_64_hexdigest(" ".join(words).encode())
