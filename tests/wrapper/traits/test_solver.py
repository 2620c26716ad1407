"""The impl solver, on the declarations of a crate that the real compiler has accepted."""

import pytest

from harness.workspaces import manifest, write_files
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import ANY_TY, ty
from mimir_wrapper.indexer import Indexer
from mimir_wrapper.traits.catalog import LANG_PREFIXES, Catalog, SymbolTable, lang_prefix, lang_table
from mimir_wrapper.traits.matching import Match
from mimir_wrapper.traits.solver import MAX_DEPTH, Solver

SOURCE = """
pub struct Disk;
pub struct Tape;
pub struct Paper;
pub struct Boxed<T: ?Sized>(Box<T>);
pub struct Pair<A, B>(A, B);

pub trait Store { type Key; fn put(&self) {} }
impl Store for Disk { type Key = u8; }
impl Store for Tape { type Key = Paper; }
impl<T: Store> Store for Boxed<T> { type Key = T::Key; }

pub trait Fast: Store {}
impl Fast for Disk {}

pub trait Convert<T> {}
impl Convert<u8> for Disk {}
impl Convert<u16> for Disk {}

pub trait Label {}
impl<T: Fast> Label for T {}
impl Label for Paper {}

pub trait Same {}
impl<T> Same for Pair<T, T> {}

pub trait Held {}
impl<T> Held for T {}
impl Held for str {}
"""
PREFIX = moniker.root("shop", "0.1.0", "lib", "shop")


def adt(name, *args):
    return ty(t.ADT, f"{PREFIX}{name}#", args)


def bound(subject, trait, *args):
    return ty(t.BOUND, trait if " " in trait else f"{PREFIX}{trait}#", (subject, *args))


def key_of(subject, trait="Store"):
    return ty(t.PROJ, "Key", (bound(subject, trait),))


DISK, TAPE, PAPER = map(adt, ("Disk", "Tape", "Paper"))
U8, U16, STR = (ty(t.PRIM, name) for name in ("u8", "u16", "str"))
T, VARIABLE = ty(t.PARAM, "T"), t.variable("f", "T")
DYN_FAST = ty(t.DYN, f"{PREFIX}Fast#", (ty(t.BINDING, "Key", (U16,)),))


@pytest.fixture(scope="module")
def symbols(tmp_path_factory):
    texts = {"Cargo.toml": manifest("shop", "[lib]\ntest = false\n"), "src/lib.rs": SOURCE}
    with Indexer(write_files(tmp_path_factory.mktemp("solver"), texts)) as indexer:
        report = indexer.run()
    assert not report.failures, report.log
    return SymbolTable.read(indexer.dump, report.units[0].stem)


@pytest.fixture
def solver(symbols):
    def load(prefix):
        return [lang_table(LANG_PREFIXES[prefix])] if prefix in LANG_PREFIXES else [symbols]

    return Solver(Catalog({PREFIX}, load, {PREFIX}))


@pytest.mark.parametrize(
    ("asked", "header"),
    [
        (bound(TAPE, "Store"), bound(TAPE, "Store")),
        (bound(adt("Boxed", DISK), "Store"), bound(adt("Boxed", T), "Store")),
        (bound(DISK, "Convert", U16), bound(DISK, "Convert", U16)),
        (bound(DISK, "Label"), bound(T, "Label")),
        (bound(PAPER, "Label"), bound(PAPER, "Label")),
        (bound(STR, "Held"), bound(STR, "Held")),
    ],
    ids=["by type", "generic", "by the trait's argument", "blanket", "blanket whose bound fails", "unsized"],
)
def test_the_impl_that_rustc_picks_is_selected(solver, asked, header):
    selection = solver.select(asked)
    assert ([candidate.impl.trait for candidate in selection.candidates], selection.certain) == ([header], True)


def test_selection_binds_the_impl_s_parameters(solver):
    (candidate,) = solver.select(bound(adt("Boxed", TAPE), "Store")).candidates
    assert candidate.values == {"T": TAPE}


@pytest.mark.parametrize(
    ("asked", "candidates"),
    [(bound(VARIABLE, "Store"), 0), (bound(DISK, "Convert", VARIABLE), 2)],
    ids=["as the self type", "as the trait's argument"],
)
def test_a_variable_that_would_decide_is_named(solver, asked, candidates):
    selection = solver.select(asked)
    assert (len(selection.candidates), selection.certain, selection.blocker) == (candidates, False, VARIABLE)


@pytest.mark.parametrize(
    ("asked", "verdict"),
    [
        (bound(adt("Boxed", adt("Boxed", DISK)), "Store"), True),
        (bound(adt("Boxed", PAPER), "Store"), False),
        (bound(adt("Pair", DISK, DISK), "Same"), True),
        (bound(adt("Pair", DISK, TAPE), "Same"), False),
        (bound(TAPE, "Label"), False),
        (bound(DYN_FAST, "Store"), True),
        (bound(DISK, f"{lang_prefix('core')}clone/Clone#"), False),
        (bound(U8, f"{lang_prefix('core')}clone/Clone#"), True),
        (bound(adt("Boxed", ANY_TY), "Store"), None),
    ],
)
def test_whether_a_bound_holds(solver, asked, verdict):
    assert solver.holds(asked) is verdict


def test_past_the_depth_limit_a_bound_is_not_refuted(solver):
    nested = DISK
    for _ in range(2 * MAX_DEPTH):
        nested = adt("Boxed", nested)
    assert solver.holds(bound(nested, "Store")) is None


def test_a_bound_implies_its_supertraits(solver):
    assert solver.implied(bound(DISK, "Fast")) == [bound(DISK, "Fast"), bound(DISK, "Store")]


@pytest.mark.parametrize(
    ("projection", "value"),
    [
        (key_of(TAPE), PAPER),
        (key_of(adt("Boxed", adt("Boxed", DISK))), U8),
        (key_of(DISK, "Fast"), U8),
        (key_of(DYN_FAST), U16),
        (key_of(VARIABLE), key_of(VARIABLE)),
    ],
    ids=["plain", "through two impls", "of a supertrait", "of a trait object", "of a variable"],
)
def test_an_associated_type_is_replaced_by_its_value(solver, projection, value):
    assert solver.normalize(adt("Boxed", projection)) is adt("Boxed", value)


def test_a_match_on_an_unknown_type_succeeds_and_is_not_exact():
    match = Match()
    assert match.unify(adt("Pair", T, T), adt("Pair", DISK, VARIABLE))
    assert (match.values, match.exact, match.blocker) == ({"T": DISK}, False, VARIABLE)
