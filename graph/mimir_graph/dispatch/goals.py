"""A goal is an obligation with its generic arguments filled in, or a step on the way to the instances that it runs.

Goals are terms, like the obligations of `mimir_wrapper.traits.obligation`. A rule turns one goal into edges to others.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import ANY_TY, Ty, ty
from mimir_wrapper.traits import obligation

# Goals.
CALLED = "called"  # [; RUN or METHOD]: run by library code
EVERY = "every"  # [trait item, or nothing for all of them; BOUND, own arguments]: each workspace impl that fits
IMPLEMENTORS = "implementors"  # [; BOUND, template]: the template, for the self type of each workspace impl that fits
COERCED = "coerced"  # [; BEHIND, template]: the template, for each type that is coerced to that object or pointer
RESULT_OF = "result_of"  # [; part, DYN, goal]: the part, for the object that the goal's callee returns
HOLDS = "holds"  # [; type]: the root is handed a value of this type
OPENED = "opened"  # [; BEHIND]: the root is handed such an object, so every coercion to it counts as the root's own
WHEN = "when"  # [; guard, goal]

# Guards. A coercion, as a FLOW goal, is one too.
LINKED = "linked"  # [moniker]: the root's program links this item
HANDED_TRAIT = "handed_trait"  # [trait]: the root is handed an object of this trait
OPEN_ROOT = ty("open_root")  # the root is no test and no `main`, so other code has run before it
HANDED_ANYTHING = ty("handed_anything")

# Types. A placeholder's arguments are ANY, so that no two are taken for the same type, and then its traits as PRIMs.
HOLE = ty("hole")  # where a template takes its type
FREE = "free"  # the name of a VAR that stands for whatever a caller outside the workspace gives
LOST = "lost"  # the name of a VAR that stands for a type that passed a limit
CHOSEN_TY = ty(t.OUTSIDE, "chosen")  # a generic argument that library code picks, perhaps among the workspace's types
LOST_CALLABLES = ty(obligation.BEHIND, "", (ty(t.PRIM, LOST),))  # the closures and functions inside lost types


class Mode(IntEnum):
    """What an edge counts for: in the links of a site, and in the reach of a root."""

    EVIDENCED = 0
    POSSIBLE = 1
    ASSUMED = 2  # evidenced in reach, and as a link only if the site has no other
    UNNARROWED = 3  # evidenced only if nothing is coerced to the object of the edge before it
    BY_BOUNDS = 4  # an evidenced link, and possible in reach
    LINK = 5  # an evidenced link, and no part of reach
    POSSIBLE_LINK = 6
    REACH = 7  # evidenced in reach, and no link
    NAMED = 8  # the same, to an instance whose function the site links to by itself
    POSSIBLE_REACH = 9


class Edge(NamedTuple):
    goal: Ty
    mode: Mode = Mode.EVIDENCED
    guard: Ty | None = None  # a root takes the edge only if it reaches this too


def edges_to(parts: Iterable[Ty], mode: Mode = Mode.EVIDENCED) -> Iterator[Edge]:
    for part in parts:
        if part.kind == obligation.MAYBE:
            yield Edge(part.args[0], Mode.POSSIBLE_REACH if mode == Mode.REACH else Mode.POSSIBLE)
        else:
            yield Edge(part, Mode.NAMED if part.kind == obligation.INSTANCE else mode)


def placeholder(name: str, traits: Iterable[str] = ()) -> Ty:
    return ty(t.VAR, name, (ANY_TY, *(ty(t.PRIM, trait) for trait in traits)))


FREE_TY, LOST_TY = placeholder(FREE), placeholder(LOST)


def mode_for(unknown: Ty) -> Mode:
    """How far to believe that each type that fits is the one behind an unknown type."""
    return Mode.EVIDENCED if unknown.kind == t.ANY else Mode.ASSUMED if unknown.name == FREE else Mode.POSSIBLE


def instance(function: str, args: Iterable[Ty] = ()) -> Ty:
    return ty(obligation.INSTANCE, function, tuple(args))


def linked(moniker: str) -> Ty:
    return ty(LINKED, moniker)


def run(callee: Ty) -> Ty:
    return ty(obligation.RUN, "", (callee,))


def holds(value: Ty) -> Ty:
    return ty(HOLDS, "", (value,))


def widest(term: Ty) -> Ty:
    """With nothing known of its placeholders."""
    return t.rewrite(term, t.VARIABLES, lambda _: ANY_TY)


def alternatives(goal: Ty, either: Ty) -> Iterator[Edge]:
    return (Edge(t.replace(goal, either, option)) for option in either.args)
