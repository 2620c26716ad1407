"""Giving memory back after a burst of work."""

import ctypes

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """glibc would give each later thread its own, whose free end `trim_heap` cannot give back."""
    if option := getattr(ctypes.CDLL(None), "mallopt", None):
        option(_M_ARENA_MAX, 1)


def trim_heap() -> None:
    """glibc keeps the pages of what was freed until it is asked. Other C libraries have no such call."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
