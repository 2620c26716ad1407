"""Mímir's links against the runs. Each function gives one line for each thing that is wrong."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench.accuracy.answers import Answers, Link
from bench.accuracy.observed import Body, Direct, Observed, Place
from mimir_wrapper.facts.kinds import Via

_ASYNC_BODY = "{async body}"


def missed_calls(observed: Observed, answers: Answers, *, possible: bool) -> list[str]:
    """The calls that ran and have no link from their own line, or if `has_line` is false, from their caller."""

    def linked(call: Direct) -> bool:
        # Awaiting an async function calls its body, which to the user is the function.
        callees = {node.parent if node.name == _ASYNC_BODY else node.id for node in call.callee.nodes}
        callees |= {node.id for node in call.callee.nodes}
        return any(
            link.target.id in callees and (possible or link.evidenced)
            for link in answers.links(call.caller.nodes)
            if _lies_on(link, call.site) or not has_line(call)
        )

    return sorted(f"{call.site}: {call.caller} calls {call.callee}" for call in observed.direct if not linked(call))


def has_line(call: Direct) -> bool:
    """Whether debug info and Mímir mean the same line.

    An async function runs at the `.await`, and is linked where it is called. In a function that a macro makes, or in
    the body of another crate's macro, debug info names a line of the macro, and Mímir one of the invocation.
    """
    is_in_macro = call.caller.from_macro or Path(call.site.file).is_absolute()
    return call.site.line > 0 and not is_in_macro and not _is_await(call)


def awaits(observed: Observed) -> int:
    return sum(map(_is_await, observed.direct))


def functions_that_ran(observed: Observed) -> int:
    """Each counts once for each program that ran it."""
    return sum(not body.closures for run in observed.runs.values() for body in run.called_from)


def unreached(observed: Observed, answers: Answers, *, possible: bool) -> Iterator[str]:
    for program, run in observed.runs.items():
        reached = answers.reached(run.entries, possible=possible)
        for body, caller in run.called_from.items():
            if not body.closures and not any(node.id in reached for node in body.nodes):
                yield f"{body}, run in {program.executable.name} by {caller}"


def contradictions(observed: Observed, answers: Answers) -> Iterator[str]:
    """Static links to a function that their line never called, where it called another of that name with no link."""
    ran: dict[tuple[Body, Place], set[Body]] = defaultdict(set)
    for call in observed.direct:
        ran[call.caller, call.site].add(call.callee)
    for caller, site in sorted({*ran, *observed.outward}):
        links = [link for link in answers.links(caller.nodes) if _lies_on(link, site)]
        linked = {link.target.id for link in links}
        callees = ran[caller, site]
        called = {node.id for callee in callees for node in callee.nodes}
        outward = observed.outward.get((caller, site), set())
        unexplained = {
            callee.name: str(callee)
            for callee in callees
            if not callee.closures and not any(node.id in linked for node in callee.nodes)
        }
        linked_outward = {link.target.name for link in links if link.target.outside or link.via != Via.STATIC}
        unexplained |= dict.fromkeys(outward - linked_outward, "a function outside the workspace")
        for link in links:
            confirmed = link.target.name in outward if link.target.outside else link.target.id in called
            if link.via == Via.STATIC and not confirmed and link.target.name in unexplained:
                yield f"{site}: linked to {link.target.label}, but ran {unexplained[link.target.name]}"


def _is_await(call: Direct) -> bool:
    return any(node.name == _ASYNC_BODY for node in call.callee.nodes)


def _lies_on(link: Link, place: Place) -> bool:
    return link.site.file == place.file and link.site.start_line < place.line <= link.site.end_line + 1
