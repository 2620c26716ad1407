"""Interned terms."""

import weakref

from mimir_wrapper.facts import types as t


def test_a_term_is_one_object_while_it_is_held_and_is_freed_after():
    inner = t.ty(t.ADT, "Edited#")
    outer = t.ty(t.REF, "", (inner,))
    watched = weakref.ref(inner)
    del inner
    assert t.ty(t.REF, "", (t.ty(t.ADT, "Edited#"),)) is outer
    del outer
    assert watched() is None
