"""Interned terms."""

import weakref

from mimir_wrapper.facts import types as t


def test_a_term_is_one_object_while_it_is_held_and_is_freed_after():
    def make_many_others(name):
        for number in range(max(100_000, len(t._terms))):
            t.ty(t.CONST, f"{name}{number}")

    inner = t.ty(t.ADT, "Edited#")
    outer = t.ty(t.REF, "", (inner,))
    watched = weakref.ref(inner)
    del inner
    make_many_others("first")
    assert t.ty(t.REF, "", (t.ty(t.ADT, "Edited#"),)) is outer
    del outer
    make_many_others("second")
    assert watched() is None
