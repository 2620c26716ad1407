"""Declarations: the records of the symbols table. Types in them name generic parameters as PARAM terms."""

from typing import Any

import msgspec

from mimir_wrapper.facts.types import UNIT, Ty, from_json, to_json

CRATE_KEY, PANIC_HANDLER_KEY = "crate", "panic_handler"
TYPES, VALUES = "t", "v"  # namespaces


class _Record(msgspec.Struct, omit_defaults=True, tag=True, kw_only=True):
    path: str = ""


class Crate(_Record):
    name: str
    prefix: str  # what its monikers start with
    edition: int
    local: bool  # in the workspace
    externs: dict[str, str] = {}  # the name that its source uses -> that crate's prefix
    prelude: list[str] = []
    libraries: list[str] = []  # the stems of the library crates that its records mention

    @property
    def root(self) -> str:
        return f"{self.prefix}crate/"


class Name(msgspec.Struct, array_like=True, omit_defaults=True):
    """One meaning of a name in a scope: an item of the crate, or an import."""

    within: str  # the region in which it is visible; empty if it is public
    namespace: str = ""
    item: str = ""
    imported: list[str] = []  # a leading empty segment stands for `::`


class Scope(_Record):
    """A module, or a block that holds items."""

    region: str  # of the nearest module: a name is visible here if this starts with its `within`
    module: str  # the nearest module: its own key, unless this is a block
    outer: str = ""  # for a block the scope around it, for a module the module around it
    names: dict[str, list[Name]] = {}
    globs: list[Name] = []


class _Generic(_Record):
    params: list[str] = []  # type and const parameters, the enclosing impl's or trait's first
    defaults: dict[str, Ty] = {}
    bounds: list[Ty] = []  # its own, without those of the enclosing impl or trait


class Field(msgspec.Struct, array_like=True):
    name: str
    ty: Ty


class Variant(msgspec.Struct, array_like=True):
    name: str  # empty for a struct or union
    fields: list[Field]


class Adt(_Generic):
    variants: list[Variant] = []
    is_union: bool = False
    numbered: bool = False  # it has explicit discriminants
    discriminants: dict[str, int | None] = {}  # the explicit ones, by variant; None for one that is not a literal
    borrows: bool = False  # it has a lifetime parameter


class Alias(_Generic):
    target: Ty = UNIT


class Trait(_Generic):
    """Its first parameter is `Self`. Its bounds include its supertraits and the bounds of its associated types."""

    items: dict[str, str] = {}  # name -> moniker, of methods and constants
    types: list[str] = []
    auto: bool = False


class Impl(_Generic):
    self_ty: Ty = UNIT
    trait: Ty | None = None  # a BOUND
    items: dict[str, str] = {}  # name -> what follows `base` in its moniker
    types: dict[str, Ty] = {}
    base: str = ""
    unsized: list[str] = []  # its `?Sized` parameters
    unreached: bool = False  # of a dependency: it is for a type that nothing which the workspace reaches can have


class Function(_Generic):
    """A function, or a const or static, whose type is then the output."""

    owner: str = ""  # the impl or trait
    name: str = ""
    inputs: list[Ty] = []
    output: Ty = UNIT
    has_body: bool = True
    is_value: bool = False
    literal: str = ""  # the value of a const that is one literal
    drops: bool = False  # for a library function: its body drops what it is given by reference or pointer
    scope: str = ""  # where its names are looked up
    nested: dict[str, list[str]] = {}  # items declared in its body
    awaited: Ty | None = None  # what an async function is declared to give
    foreign: bool = False


class Index(_Record):
    """The impls of one trait by the head of their self type, or the inherent impls of one head by item name."""

    impls: dict[str, list[str]] = {}


class Summary(_Record):
    """What the body of a library's generic function does with its parameters, closures included."""

    params: list[str] = []
    obligations: list[Ty] = []
    overridable: bool = False  # a `default fn`, which a more specific impl can replace


class Digest(_Record):
    """A hash of the crate's trait impls that concern one type or trait, to tell which bodies a change can affect."""

    value: int = 0


class LangItem(_Record):
    """The item that the crate gives a role in the language."""

    item: str = ""


Record = LangItem | Digest | Crate | Scope | Adt | Alias | Trait | Impl | Function | Index | Summary
Generic = Adt | Alias | Trait | Impl | Function


def impls_key(trait: str) -> str:
    return f"impls {trait}"


def digest_key(subject: str) -> str:
    return f"digest {subject}"


def summary_key(function: str) -> str:
    return f"{function}summary"


def inherent_key(head: str) -> str:
    return f"inherent {head}"


def _term(_: type, value: Any) -> Ty:
    return from_json(value)


_encoder = msgspec.json.Encoder(enc_hook=to_json)
_decoder = msgspec.json.Decoder(Record, dec_hook=_term)


def encode(record: Record) -> str:
    return _encoder.encode(record).decode()


def decode(text: str) -> Record:
    record: Record = _decoder.decode(text)
    return record
