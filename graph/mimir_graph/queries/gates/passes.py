"""The places where a path has passed a gate."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import EDGE, Flag
from mimir_graph.results import Span, Symbol
from mimir_graph.room.index import Ints, Mask, distinct
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import EdgeKind


class Form(StrEnum):
    """The keys of a rule."""

    THROUGH = "through"
    AFTER = "after"
    HOLDING = "holding"
    WRAPPED_BY = "wrapped_by"
    ALLOW = "allow"


class Pass(NamedTuple):
    form: Form
    gate: Symbol  # the function or type that the rule names
    span: Span | None  # of the gate or the holder, of the guard's call, or of the call that adds the middleware


class Doubt(StrEnum):
    """What there is to add to a finding."""

    NOT_HANDED = "not_handed"  # no builder is given the entry
    NOT_WRAPPED = "not_wrapped"  # its builder is used without the middleware
    NOT_FOLLOWED = "not_followed"
    ALSO_CALLED = "also_called"  # by code that is not behind the middleware
    IN_GUARD = "in_guard"  # the guard itself leads to the sink
    NEW_CALL = "new_call"  # the baseline has the entry, but not this call


class Note(NamedTuple):
    doubt: Doubt
    span: Span | None = None


@dataclass
class Passes:
    bodies: dict[int, Pass] = field(default_factory=dict)  # all that these do is behind a gate
    sites: dict[int, Pass] = field(default_factory=dict)
    entries: dict[int, Pass] = field(default_factory=dict)  # these pass when they are entered, but not when called
    notes: dict[int, Note] = field(default_factory=dict)  # by entry


def span_of(snapshot: Snapshot, site: int) -> Span | None:
    text = snapshot.sites["text"].item(site) if site >= 0 else -1
    return snapshot.span(text, snapshot.sites["range"][site].tolist()) if text >= 0 else None


def naming_sites(snapshot: Snapshot, nodes: Ints) -> Ints:
    """Those that call the nodes or use them as values."""
    sites = snapshot.sites_by_target.gather(nodes)[1]
    return np.asarray(sites[np.isin(snapshot.sites["kind"][sites], [EDGE[EdgeKind.CALLS], EDGE[EdgeKind.REFERS_FN]])])


def leading_to(snapshot: Snapshot, functions: Mask) -> Mask:
    """The functions, and the bodies that name one of them or one such body. An impl stands for its trait's method."""
    found, nodes = functions.copy(), np.flatnonzero(functions)
    own = np.append(snapshot.has(Flag.DEFINED), False)
    while len(nodes):
        methods = snapshot.nodes["implements"][nodes]
        nodes = distinct(np.append(snapshot.sites["source"][naming_sites(snapshot, nodes)], methods[own[methods]]))
        nodes = nodes[~found[nodes]]
        found[nodes] = True
    return found
