"""Joining fresh dumps with those that are kept, and both with definitions and their places in the source."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

import msgspec

from mimir_wrapper.compiler import mir
from mimir_wrapper.extract.collect.body_owners import Owners
from mimir_wrapper.extract.incremental.cache import Dumped, Group, State, UnitCache
from mimir_wrapper.extract.incremental.declarations_pass import hashed
from mimir_wrapper.extract.incremental.dumps import Fresh, Intake
from mimir_wrapper.extract.source_map import anchors
from mimir_wrapper.extract.source_map.anchors import Anchor
from mimir_wrapper.extract.source_map.locate import Locator


@dataclass
class Placed:
    group: Group
    dumped: Dumped | None = None  # at hand if it is fresh
    is_stale: bool = False  # it did not compile, and its text may have changed


class Grouping:
    """Brings `state.committed` and `state.overlay` up to date. If `is_doubtful`, the unit must be dumped in full."""

    def __init__(
        self,
        state: State,
        store: UnitCache,
        locator: Locator,
        intake: Intake,
        *,
        keeps: bool = True,
        declared: bool = True,
    ) -> None:
        """Without `keeps`, no later compile will build on this one. Without `declared`, no declaration has changed."""
        self._keeps, self._declared = keeps, declared
        self.state, self.store, self.locator, self.intake = state, store, locator, intake
        self.defs, self.sources = locator.defs, locator.sources
        self.placed: dict[int, Placed] = {}
        self.unowned: list[str] = []  # fresh bodies of no known definition
        self.is_doubtful = intake.overwritten and not intake.complete
        if not intake.failed:
            state.overlay = {}
            state.committed = {} if intake.complete else state.committed
        kept = [root for root in {**state.committed, **state.overlay} if root not in intake.fresh]
        self.owners = Owners(self.defs, [*intake.fresh, *kept])
        for root in [*intake.fresh, *kept]:
            self._take(root)
        self.is_doubtful |= self.owners.is_doubtful

    def missing(self) -> list[int]:
        wanted = (number for number, each in enumerate(self.defs) if each.has_body and not each.hidden)
        return [number for number in wanted if not (number in self.placed and self.placed[number].group.has_own_body)]

    def incomplete(self) -> list[int]:
        """Those that make a closure whose body we lack."""
        return [
            number for number, placed in self.placed.items() if placed.dumped and _lacks_closure(placed.dumped.texts)
        ]

    def add_emitted(self, text: str, wanted: list[int]) -> None:
        """Take the bodies that have no dump from the output of `-Zunpretty=mir`. They are never kept."""
        printed: dict[tuple[str, ...], list[dict[str, str]]] = {}
        for segments, body in mir.split_emitted(text):
            named = tuple(
                segment for segment in segments if not segment.startswith(("{closure", "{constant", "{promoted"))
            )
            tail = "-".join(segments[max(segments.index(named[-1], len(named) - 1), 0) + 1 :]) if named else ""
            namesakes = printed.setdefault(named, [])
            if not tail or not namesakes:
                namesakes.append({})
            namesakes[-1][tail] = mir.slim(body)
        owners: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for number in (number for number, definition in enumerate(self.defs) if definition.has_body):
            owners[_printed_path(self.owners.name_of(number))].append(number)
        found = {
            n: texts for path, each in owners.items() for n, texts in zip(each, printed.get(path, ()), strict=False)
        }
        for number in (number for number in wanted if number in found):
            placed = self.placed.get(number)
            known = (placed.dumped or self.store.need(placed.group.dumped, Dumped)) if placed else Dumped({}, {}, "")
            texts = found[number] | known.texts
            self._adopt(number, texts, known.lines, self._by_spans(number, found[number]))

    def _take(self, root: str) -> None:
        state, fresh = self.state, self.intake.fresh.get(root, [])
        old = state.committed.get(root) or state.overlay.get(root)
        has_own_body = any("" in each.texts for each in fresh) or bool(old and old.has_own_body)
        number = self.owners.of(root, has_own_body=has_own_body)
        if number is None or number in self.placed or self.defs[number].hidden:
            if number is None and fresh and root not in self.owners.shared:
                self.unowned.append(root)
            if not self.intake.failed:
                state.committed.pop(root, None)
            return
        is_broken = (
            bool(fresh)
            and not fresh[-1].succeeded
            and any(mir.parse_body(text).failed for text in fresh[-1].texts.values())
        )
        for each in fresh[: -1 if is_broken else None]:
            if each is fresh[-1] or not (fresh[-1].succeeded and "" in fresh[-1].texts):
                self._take_fresh(root, number, each)
        if number not in self.placed or is_broken:
            self._take_kept(root, number, is_broken)

    def _take_fresh(self, root: str, number: int, fresh: Fresh) -> None:
        old = self.state.committed.get(root)
        kept_anchor = self._find(old) if old else None
        anchor = self._by_spans(number, fresh.texts) if "" in fresh.texts or kept_anchor is None else kept_anchor
        changed = anchor is not None and self.sources.modified.get(anchor.file.name, 0) >= fresh.started_ns
        if changed and fresh.started_ns != self.intake.started_ns:
            # Its spans are of a text that is gone. What we had before serves only until the next success.
            self.is_doubtful = True
            if old:
                self.state.overlay.setdefault(root, self.state.committed.pop(root))
            return
        texts, lines = dict(fresh.texts), {}
        # A change elsewhere can have some bodies of a function built again, and not others.
        if old and kept_anchor == anchor and (_lacks_closure(texts) or ("" not in texts and old.has_own_body)):
            earlier = self.store.need(old.dumped, Dumped)
            lines = {tail: line for tail, line in earlier.lines.items() if tail not in texts}
            texts = earlier.texts | texts
        group = self._adopt(number, texts, lines, anchor)
        (self.state.committed if fresh.succeeded else self.state.overlay)[root] = group

    def _take_kept(self, root: str, number: int, is_broken: bool) -> None:
        layers = (self.state.overlay, self.state.committed) if is_broken else (self.state.committed, self.state.overlay)
        groups = [layer[root] for layer in layers if root in layer]
        for group in groups:
            anchor = self._find(group)
            if anchor or group.mark is None:
                self.placed[number] = Placed(group, None, is_broken)
                if anchor:
                    self.locator.anchors[number], group.line = anchor, anchor.file.line(anchor.first)
                return
        if groups and not self.intake.failed and self._take_from_edited(root, number, groups[0]):
            return
        self.locator.anchors.pop(number, None)
        self.is_doubtful |= not self.intake.failed
        if groups and self.intake.failed:
            self.placed[number] = Placed(self.state.overlay.get(root) or groups[0], None, True)

    def _take_from_edited(self, root: str, number: int, group: Group) -> bool:
        """For an item that stands at the edited function in which a macro made it, as `tracing::info!` does.

        Its MIR holds if the lines of its spans are as they were, counting from the function's first.
        """
        holder = number
        while holder and self.defs[holder].keyword != "fn":
            holder = self.defs[holder].parent
        around, placed = self.locator.anchors.get(holder), self.placed.get(holder)
        if self._declared or not (group.mark and group.mark.generated and around and placed and placed.dumped):
            return False
        file, kept = around.file, self.store.need(group.dumped, Dumped)
        first, _, last, _ = file.range(around.first, around.last)
        old, new, spans = kept.source.split("\n"), file.lines(first, last).split("\n"), []
        for tail in sorted(kept.texts):
            for span in mir.spans_in(kept.texts[tail]):
                start, end = span.line - kept.lines[tail], span.end_line - kept.lines[tail]
                if self.sources.named_by(span) is not file:
                    spans.append(span)
                elif 0 <= start <= end < len(old) and old[start : end + 1] == new[start : end + 1]:
                    spans.append(msgspec.structs.replace(span, line=first + start, end_line=first + end))
                else:
                    return False
        anchor = self.locator.by_spans(number, spans)
        if anchor is None or anchor.item is not around.item or group.mark.file != file.name:
            return False
        self.state.committed[root] = self._adopt(number, kept.texts, kept.lines, anchor)
        return True

    def _adopt(self, number: int, texts: dict[str, str], lines: dict[str, int], anchor: Anchor | None) -> Group:
        first, _, last, _ = anchor.file.range(anchor.first, anchor.last) if anchor else (0, 0, -1, 0)
        source = anchor.file.lines(first, last) if anchor and self._keeps else ""
        dumped = Dumped(texts, {tail: lines.get(tail, first) for tail in texts}, source)
        if anchor:
            self.locator.anchors[number] = anchor
        if not self._keeps:
            self.placed[number] = Placed(Group("", None, "" in texts, first), dumped)
            return self.placed[number].group
        # rustc dumps again most of what lies below an edit. Under this key, those bodies are not parsed again.
        name, length = anchor.file.name if anchor else "", last - first
        pieces = [(tail, mir.without_position(texts[tail], name, at, at + length)) for tail, at in dumped.lines.items()]
        group = Group(
            f"mir {hashed(sorted(pieces, key=lambda piece: piece[0]))}",
            anchors.mark(anchor) if anchor else None,
            "" in texts,
            first,
        )
        self.placed[number] = Placed(group, dumped)
        if not self.store.has(group.dumped):
            self.store.put(group.dumped, dumped)
        return group

    def _by_spans(self, number: int, texts: dict[str, str]) -> Anchor | None:
        return self.locator.by_spans(number, chain.from_iterable(mir.spans_in(texts[tail]) for tail in sorted(texts)))

    def _find(self, group: Group) -> Anchor | None:
        file = self.sources.files.get(group.mark.file) if group.mark else None
        return anchors.find(group.mark, file) if group.mark and file else None


def is_kept(state: State, store: UnitCache, root: str, fresh: Fresh) -> bool:
    """For a unit whose files have not changed: whether rustc has built again only what we have.

    It does so when a declaration that a body uses has only moved, or a trait that it uses has a new impl.
    """
    group = state.committed.get(root)
    if group is None:
        return False
    kept = store.need(group.dumped, Dumped)
    name, length = (group.mark.file, kept.source.count("\n")) if group.mark else ("", -1)

    def is_alike(tail: str, text: str) -> bool:
        old, at = kept.texts[tail], kept.lines[tail]
        if (old, at) == (text, group.line):
            return True
        return mir.without_position(old, name, at, at + length) == mir.without_position(
            text, name, group.line, group.line + length
        )

    return all(tail in kept.texts and is_alike(tail, text) for tail, text in fresh.texts.items())


def _lacks_closure(texts: dict[str, str]) -> bool:
    return any(
        f"{tail}-{made}".lstrip("-") not in texts for tail, text in texts.items() for made in mir.closures_in(text)
    )


def _printed_path(segments: list[str]) -> tuple[str, ...]:
    return tuple("{impl}" if segment.startswith("{impl") else segment.partition("#")[0] for segment in segments)
