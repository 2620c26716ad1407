"""What is built on first use from something that never changes."""

from collections.abc import Callable, Hashable
from functools import wraps
from threading import RLock
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast


class Derived:
    def __init__(self) -> None:
        self.values: dict[Hashable, Any] = {}
        self.locks: dict[Hashable, RLock] = {}  # of those that are being built


class _Source(Protocol):
    @property
    def derived(self) -> Derived: ...


Source = TypeVar("Source", bound=_Source)
Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def kept(compute: Callable[Concatenate[Source, Arguments], Value]) -> Callable[Concatenate[Source, Arguments], Value]:
    """Keeps a function's results for as long as its first argument lives. They must not refer back to that.

    A thread that wants what another is building waits for it.
    """

    @wraps(compute)
    def cached(source: Source, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        key, values, locks = (compute, args, *kwargs.items()), source.derived.values, source.derived.locks
        if key not in values:
            with locks.setdefault(key, RLock()):
                if key not in values:
                    values[key] = compute(source, *args, **kwargs)
            locks.pop(key, None)
        return cast(Value, values[key])

    return cached
