"""Figures against their targets."""

import math
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from bench.speed.figures import Figures, Part, Plan

HEADER = ("", "Mímir", "Beside", "Ratio", "Target", "Met")
_FLAT = 1.1


class Row(NamedTuple):
    title: str
    ours: float
    baseline: float
    beside: str  # what the baseline is
    factor: float | None  # the target, if there is one, is `ours <= factor * baseline + allowance`
    allowance: float = 0
    unit: str = "s"

    @property
    def met(self) -> bool:
        return self.factor is None or self.ours <= self.factor * self.baseline + self.allowance

    def cells(self) -> Sequence[str]:
        target = met = ""
        if self.factor:
            is_fraction = self.factor < 1 and (1 / self.factor).is_integer()
            target = f"≤ 1/{1 / self.factor:g}" if is_fraction else f"≤ {self.factor:g} ×"
            target += f" + {self.allowance:g} s" if self.allowance else ""
            met = "yes" if self.met else "**no**"
        return (
            self.title,
            _amount(self.ours, self.unit),
            f"{self.beside}: {_amount(self.baseline, self.unit)}",
            f"{self.ours / self.baseline:#.3g}".rstrip("."),
            target,
            met,
        )


def rows(figures: Figures, plan: Plan) -> Iterator[Row]:
    ours, cargo, peer = figures.mimir, figures.cargo, figures.peer

    def beside_cargo(title: str, name: str, part: Part, factor: float | None, allowance: float = 0) -> Row:
        return Row(title, median(ours[name]), median(cargo[part]), "`cargo check`", factor, allowance)

    if Part.BODY in plan.parts:
        yield beside_cargo("Body edit in a leaf crate to fresh answers", "body", Part.BODY, 1.3, 0.2)
    if Part.DISPATCH in plan.parts:
        yield beside_cargo("The same, with a new closure and coercion", "dispatch", Part.DISPATCH, 1.3, 0.2)
    if Part.SHARED in plan.parts:
        yield beside_cargo("Body edit in a shared crate to fresh answers", "shared", Part.SHARED, 1.3, 0.2)
        yield beside_cargo("The same, to that crate's own answers", "shared_own", Part.SHARED, 1)
    if Part.SIGNATURE in plan.parts:
        yield beside_cargo("Signature edit in a shared crate to fresh answers", "signature", Part.SIGNATURE, 2, 0.5)
    if Part.IMPL in plan.parts:
        yield beside_cargo("New impl in a shared crate to fresh answers", "impl", Part.IMPL, 1.6, 0.5)
    if Part.FIELD in plan.parts:
        yield beside_cargo("New field in a shared crate to fresh answers", "field", Part.FIELD, 1.6, 0.5)
    if Part.FIRST in plan.parts:
        yield beside_cargo("First index, cache empty", "first", Part.FIRST, 2.2 if plan.is_large else 1.7)
    if Part.CACHED in plan.parts:
        yield beside_cargo("First index, cache warm", "cached", Part.FIRST, None)
    if Part.FLOOR in plan.parts:
        yield beside_cargo("Its floor: `cargo check` with the dump flags", "floor", Part.FIRST, None)
    if Part.COMMAND in plan.parts:
        yield beside_cargo(
            "`mimir callers` with nothing to compile", "command", Part.COMMAND, None if plan.is_large else 1, 0.6
        )
    if Part.START in plan.parts:
        yield Row("Warm start to first lens", median(ours["start"]), median(peer["start"]), "rust-analyzer ready", 0.15)
    if Part.CALLERS in plan.parts:
        yield Row("Callers query, median", median(ours["callers"]), median(peer["callers"]), "rust-analyzer", 1)
        yield Row("Callers query, 99th percentile", p99(ours["callers"]), p99(peer["callers"]), "rust-analyzer", 1 / 30)
    if Part.LENSES in plan.parts:
        beside = "rust-analyzer's callers query, 99th percentile"
        yield Row("All lenses of a long file, resolved", median(ours["lenses"]), p99(peer["callers"]), beside, 1 / 5)
    if Part.BUSY in plan.parts:
        yield Row("Callers query while indexing, 99th percentile", p99(ours["busy"]), p99(ours["idle"]), "idle", 4)
    if Part.MEMORY in plan.parts:
        early, late = ours["memory"]
        yield Row("Resident memory when idle", late, peer["memory"][0], "rust-analyzer", 0.17, unit="MB")
        yield Row(f"Memory after {plan.saves} saves", late, early, f"after {plan.saves // 10}", _FLAT, unit="MB")


def dependency_rows(figures: Figures) -> Iterator[Row]:
    for name, cache, factor in (("deps", "empty", 1.5), ("deps_cached", "warm", None)):
        if times := figures.mimir[name]:
            plain = median(figures.mimir["plain"])
            yield Row(f"First index with `--deps`, cache {cache}", median(times), plain, "without", factor)


def core_rows(figures: Figures) -> Iterator[Row]:
    for cores, ours, cargo, path in figures.cores:
        yield Row(
            f"First index on {cores} cores, estimated; critical path {path:.1f} s", ours, cargo, "`cargo check`", None
        )


def scaling_rows(small: Figures, large: Figures, beside: str, plan: Plan) -> Iterator[Row]:
    if Part.FIRST in plan.parts:
        own = (median(figures.mimir["own_cpu"]) for figures in (large, small))
        yield Row("First index: CPU time beyond `cargo check`'s", next(own), next(own), beside, 12)
    if Part.MEMORY in plan.parts:
        yield Row("Resident memory", large.mimir["memory"][-1], small.mimir["memory"][-1], beside, 12, unit="MB")


def p99(samples: Sequence[float]) -> float:
    """By nearest rank, so it is always a time that was seen."""
    return sorted(samples)[math.ceil(0.99 * len(samples)) - 1]


def _amount(value: float, unit: str) -> str:
    if unit == "s" and value < 0.1:
        value, unit = value * 1000, "ms"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.{1 if value >= 10 else 2}f} {unit}"
