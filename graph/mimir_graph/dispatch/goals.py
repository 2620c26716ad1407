"""A goal is an obligation, or a step on the way from an obligation to the functions that it runs."""

from dataclasses import dataclass, field

from mimir_graph.dispatch.result import Outside
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import ANY_TY, Ty, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.obligation import Instance

EVERY = "every"  # [trait item, or nothing for all of them; BOUND, own arguments]: each workspace impl that fits
CALLED = "called"  # [; RUN or METHOD]: run by library code
CHOSEN = "chosen"  # [trait]: a variable, for the workspace types that libraries have been given under this bound
SEEN = "seen"  # [; DYN or FN_PTR]: a variable, for the types behind each object or pointer that could be this one
OBJECT = "object"  # [; DYN, METHOD, USE or DROP]: that goal, for the self type of each impl of the object's trait
ALL_DROPS = ty(EVERY, "", (ty(t.BOUND, lang_items.DROP, (ANY_TY,)),))


def seen_in(erased: Ty) -> Ty:
    return ty(SEEN, "", obligation.behind(erased).args)


_NOTHING: list[object] = []
_NOWHERE: dict[str, Outside] = {}


@dataclass(slots=True)
class Derivation:
    targets: list[str] = field(default_factory=list)
    goals: list[Ty] = field(default_factory=list)
    possible: list[Ty] = field(default_factory=list)
    flows: list[Ty] = field(default_factory=list)
    outside: dict[str, Outside] = field(default_factory=dict)  # its targets that are not in the workspace
    variable: Ty | None = None  # whose types to try
    stands_for: Ty | None = None  # the term in the goal that each of them replaces
    fallback: list[Ty] = field(default_factory=list)  # evidenced if the variable has no type, or one that was lost

    def take(self, parts: list[Ty]) -> None:
        for part in parts:
            if part.kind == obligation.FLOW:
                self.flows.append(part)
            elif part.kind == obligation.MAYBE:
                self.possible.append(part.args[0])
            else:
                self.goals.append(part)

    def add(self, found: Instance) -> None:
        self.targets.append(found.target)
        self.take(found.parts)

    def seal(self) -> None:
        """Once it is whole. There is one for each goal, and most of its lists are empty, so they share one."""
        for name in ("targets", "goals", "possible", "flows", "fallback"):
            setattr(self, name, getattr(self, name) or _NOTHING)
        self.outside = self.outside or _NOWHERE

    def split(self, term: Ty) -> None:
        self.stands_for, self.variable = term, seen_in(term) if term.kind in (t.DYN, t.FN_PTR) else term


def widest(goal: Ty) -> Ty:
    """The goal with none of its variables followed."""
    return t.rewrite(goal, t.VARIABLES, lambda _: ANY_TY)


def unknown(subject: Ty, every: Ty, derived: Derivation, *, widens: bool) -> None:
    if subject.kind in t.VARIABLES:
        derived.split(subject)
        derived.fallback = [every] if widens else []
    elif subject.kind == t.ANY and widens:
        derived.goals.append(every)
    # What an `impl Trait` hides is known, but a parameter can be given any type.
    if subject.kind != t.OPAQUE:
        derived.possible = [*derived.possible, every]
