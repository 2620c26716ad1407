"""Which definition each dump file belongs to.

A file is named by its definition path, as in `store-{impl#1}-put-{closure#0}`. rustc numbers impls and namesakes in
the order in which macro expansion reached them, which is also the order of their node ids.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from mimir_wrapper.extract.collect.definitions import BODY_KEYWORDS, Def

_IMPL = "{impl"
_VALUE_KEYWORDS = (*BODY_KEYWORDS, "field")


def split_name(name: str) -> tuple[str, str]:
    """The part that names an item, and the rest."""
    segments = name.split("-")
    named = len(segments)
    while named and _is_anonymous(segments[named - 1]):
        named -= 1
    return "-".join(segments[:named]), "-".join(segments[named:])


class Owners:
    """`names` are those of all bodies of the unit: items inside closures are told apart by rank among them."""

    def __init__(self, defs: list[Def], names: Iterable[str]) -> None:
        self.defs = defs
        self.is_doubtful = False  # the names cannot all be of one compile
        self.shared: set[str] = set()  # names of several bodies, as of an `f` in `mod m` and one in `fn m`
        self._children: dict[tuple[int, str], list[int]] = defaultdict(list)
        self._has_code = {number for number, definition in enumerate(defs) if definition.has_body}
        for number in range(len(defs) - 1, 0, -1):
            if number in self._has_code:
                self._has_code.add(defs[number].parent)
        for number in sorted(range(1, len(defs)), key=lambda number: defs[number].order):
            if defs[number].keyword != "macro":
                self._children[defs[number].parent, _title(defs[number])].append(number)
        self._containers: dict[tuple[str, str], set[tuple[str, ...]]] = defaultdict(set)
        for name in names:
            for outer, anonymous, title, _ in _steps(name):
                self._containers[outer, title].add(anonymous)
        self._known: dict[object, list[list[int]]] = {}  # a generated module can have thousands of impls

    def of(self, root: str, *, has_own_body: bool) -> int | None:
        places = [0]
        for outer, anonymous, title, number in _steps(root):
            spaces = (space for parent in places for space in self._namesakes(parent, (outer, title), anonymous))
            places = [space[number] for space in spaces if number < len(space)]
        if sum(self.defs[place].has_body for place in places) > 1:
            self.shared.add(root)
            return None
        return next((place for place in places if self.defs[place].has_body or not has_own_body), None)

    def name_of(self, number: int) -> list[str]:
        """The segments of the dump name that a definition outside any closure would have."""
        segments: list[str] = []
        while number:
            definition = self.defs[number]
            is_value = definition.keyword in _VALUE_KEYWORDS
            alike = self._children[definition.parent, _title(definition)]
            rank = [n for n in alike if (self.defs[n].keyword in _VALUE_KEYWORDS) == is_value].index(number)
            suffix = f"#{rank}}}" if definition.keyword == "impl" else (f"#{rank}" if rank else "")
            segments.insert(0, _title(definition) + suffix)
            number = definition.parent
        return segments

    def _namesakes(self, parent: int, key: tuple[str, str], anonymous: tuple[str, ...]) -> list[list[int]]:
        asked = parent, key, anonymous
        return self._known.get(asked) or self._known.setdefault(asked, self._find_namesakes(*asked))

    def _find_namesakes(self, parent: int, key: tuple[str, str], anonymous: tuple[str, ...]) -> list[list[int]]:
        """The values and the types that one segment can mean, each in the order of their numbers."""
        candidates = self._children.get((parent, key[1]), [])
        containers = sorted({self.defs[child].container for child in candidates})
        if len(containers) > 1:
            printed = sorted(self._containers[key], key=lambda path: [(len(part), part) for part in path])
            if len(printed) != len(containers):
                containers = sorted({self.defs[child].container for child in candidates if child in self._has_code})
            self.is_doubtful |= len(printed) != len(containers)
            chosen = containers[printed.index(anonymous) :][:1]
            candidates = [child for child in candidates if self.defs[child].container in chosen]
        values = [child for child in candidates if self.defs[child].keyword in _VALUE_KEYWORDS]
        types = [child for child in candidates if self.defs[child].keyword not in _VALUE_KEYWORDS]
        if values and self.defs[values[0]].after_param:
            values.insert(0, values[0])
        if parent == 0 and key[1] in ("std", "core"):  # rustc's own `extern crate` can have the first number
            types += types
        return [values, types]


def _title(definition: Def) -> str:
    return _IMPL if definition.keyword == "impl" else definition.name


def _is_anonymous(segment: str) -> bool:
    return segment.startswith("{") and not segment.startswith(_IMPL)


@lru_cache(maxsize=1 << 13)
def _steps(name: str) -> Sequence[tuple[str, tuple[str, ...], str, int]]:
    """For each named segment: the name of the item around it, the closures between the two, its title and number."""
    steps, anonymous, outer = [], [], ""
    for segment in filter(None, name.split("-")):
        if _is_anonymous(segment):
            anonymous.append(segment)
            continue
        title, _, number = segment.removesuffix("}").partition("#")
        steps.append((outer, tuple(anonymous), title, int(number or 0)))
        outer, anonymous = "-".join((outer, *anonymous, segment)), []
    return steps
