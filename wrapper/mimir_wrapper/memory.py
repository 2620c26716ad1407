"""Giving memory back after a burst of work."""

import ctypes


def trim_heap() -> None:
    """glibc keeps the pages of what was freed until it is asked. Other C libraries have no such call."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
