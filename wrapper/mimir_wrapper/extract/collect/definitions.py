"""The items of an expanded crate as a flat list with monikers, and the scopes that name them."""

from collections import Counter
from typing import NamedTuple

import msgspec

from mimir_wrapper.compiler.attributes import string
from mimir_wrapper.compiler.items import Item, inner_attributes
from mimir_wrapper.compiler.signatures import Signature, parse_signature, use_paths
from mimir_wrapper.compiler.tokens import Tokens, Unparsable, plain
from mimir_wrapper.compiler.type_syntax import LIMIT
from mimir_wrapper.extract.resolve.pretty import brief
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.decls import TYPES, VALUES, Crate, Name, Scope
from mimir_wrapper.facts.kinds import NodeKind

KINDS = {
    "mod": (NodeKind.MODULE, "/"),
    "struct": (NodeKind.STRUCT, "#"),
    "enum": (NodeKind.ENUM, "#"),
    "union": (NodeKind.UNION, "#"),
    "variant": (NodeKind.VARIANT, "#"),
    "trait": (NodeKind.TRAIT, "#"),
    "type": (NodeKind.TYPE_ALIAS, "#"),
    "field": (NodeKind.FIELD, "."),
    "const": (NodeKind.CONST, "."),
    "static": (NodeKind.STATIC, "."),
    "fn": (NodeKind.FN, "()."),
    "macro": (NodeKind.MACRO, "!"),
    "impl": (NodeKind.IMPL, ""),
}
BODY_KEYWORDS = ("fn", "const", "static")
_ENTRY_ATTRIBUTES = frozenset(
    {"no_mangle", "export_name", "used", "link_section", "panic_handler", "rustc_std_internal_symbol"}
    | {"proc_macro", "proc_macro_derive", "proc_macro_attribute"}
)
_THREAD_LOCAL = "::std::thread::LocalKey<"  # as `thread_local!` spells it
_ANONYMOUS_STARTS = frozenset({"|", "move", "async", "static", "const", "gen"})


class Def(msgspec.Struct, omit_defaults=True):
    moniker: str
    kind: NodeKind
    keyword: str
    name: str
    parent: int  # an index into the list; the crate is 0, and its own parent
    order: int = 0  # rustc numbers namesakes in this order
    container: int = 0  # tells apart the closures and const blocks of its parent; 0 outside any
    after_param: bool = False  # a generic parameter of its parent has its name, and so the first number
    has_body: bool = False
    hidden: bool = False  # made by the compiler for the test harness or for proc macros
    path: str = ""
    label: str = ""
    public: bool = False
    exported: bool = False
    entry: bool = False
    allow_dead: bool = False
    foreign: bool = False
    test_name: str | None = None
    ignored: bool = False
    implements: str | None = None  # for an impl its trait, for an impl's item the trait's item
    required: bool = False
    for_type: str | None = None
    ty: str | None = None
    inputs: list[tuple[str, str]] = []
    uses: list[str] = []
    header: list[str] = []  # the last names of an impl's self type and trait, as written
    file: str | None = None  # a module's #[path]
    symbol: str | None = None  # its name to the linker, if that is not mangled


class Entry(NamedTuple):
    """A definition with the syntax that it came from."""

    definition: Def
    item: Item
    signature: Signature
    scope: str
    base: str  # what the monikers of its children start with


class Definitions:
    def __init__(self, tokens: Tokens, items: list[Item], crate: Crate, skipped: frozenset[str] = frozenset()) -> None:
        self.tokens, self.crate, self._skipped = tokens, crate, skipped
        self.scopes = {crate.root: Scope(region=f"{crate.prefix}|", module=crate.root, path=crate.name)}
        self.nested: dict[str, dict[str, list[str]]] = {}  # by body: the items declared in it
        self.body_scopes: dict[str, str] = {}
        self.unparsed: list[str] = []
        self.panic_handler = ""
        self._taken: Counter[str] = Counter([crate.root])
        self._blocks: dict[int, str] = {}
        root = Def(crate.root, NodeKind.CRATE, "mod", crate.name, 0, path=crate.name, label=crate.name, public=True)
        root.allow_dead = self._allows_dead(inner_attributes(tokens, 0))
        self.entries = [Entry(root, Item("mod", "", 0, 0, 0, 0, children=items), Signature(), crate.root, crate.prefix)]
        self._children(0, crate.root)

    def _children(self, parent: int, scope: str) -> None:
        owner = self.entries[parent]
        in_body = owner.item.kind in BODY_KEYWORDS
        # A block's scope exists only if it holds items, so outer blocks must be known before inner ones.
        for item in sorted(owner.item.children, key=self._depth) if in_body else ():
            self._block_scope(owner, item, scope)
        tests: dict[str, str] = {}
        for item in owner.item.children:
            here = self._block_scope(owner, item, scope) if in_body else scope
            if item.kind == "use":
                self._import(item, here)
            elif item.kind == "crate":
                self._extern_crate(owner, item, here)
            elif not (item.kind == "mod" and item.name in self._skipped):
                self._define(parent, item, here, tests)

    def _define(self, parent: int, item: Item, scope: str, tests: dict[str, str]) -> None:
        owner, words = self.entries[parent], self.tokens.words
        signature = self._signature(item)
        kind, suffix = KINDS[item.kind]
        if item.kind == "fn" and owner.item.kind in ("impl", "trait"):
            kind = NodeKind.METHOD if owner.item.kind == "impl" else NodeKind.TRAIT_METHOD
        attributes = {words[at + 3] if words[at + 1] == "unsafe" else words[at + 1]: at for at in item.attributes}
        if marker := attributes.get("rustc_test_marker"):
            tests[item.name], suffix = string(words[marker + 3]) or item.name, ":"
        is_hidden = bool(marker) or "rustc_main" in attributes or owner.definition.hidden
        key, base = self._moniker(owner.base, item, signature, ":" if "rustc_main" in attributes else suffix)
        definition = Def(key, kind, item.kind, item.name, parent, self.tokens.node_ids.get(item.end, item.keyword))
        definition.hidden = is_hidden or self._is_proc_macro_table(item)
        definition.after_param = item.name in owner.signature.params and item.kind in BODY_KEYWORDS
        definition.has_body = item.kind in BODY_KEYWORDS and item.body is not None
        definition.path, definition.label = f"{owner.definition.path}::{item.name}", item.name
        if signature.nests_too_deep():
            self.unparsed.append(f"{definition.path}: {LIMIT}")
        definition.public = item.visibility is not None and words[item.visibility + 1] != "("
        definition.foreign = item.kind in ("fn", "static") and item.body is None and owner.item.kind != "trait"
        definition.entry = not _ENTRY_ATTRIBUTES.isdisjoint(attributes) and not definition.foreign
        if "panic_handler" in attributes:
            self.panic_handler = key
        if owner.item.kind == "const" and owner.signature.text.startswith(_THREAD_LOCAL) and definition.has_body:
            definition.kind = NodeKind.CLOSURE  # std's own, so it is shown under the name that the user gave
        if (named := attributes.get("export_name") or attributes.get("link_name")) and "=" in words[named : named + 5]:
            definition.symbol = words[words.index("=", named) + 1].strip("r#")[1:-1]
        elif definition.foreign or "no_mangle" in attributes:
            definition.symbol = item.name
        definition.test_name = tests.get(item.name) if item.kind == "fn" else None
        definition.ignored = definition.test_name is not None and "ignore" in attributes
        inner = inner_attributes(self.tokens, item.body + 1) if item.body else []
        definition.allow_dead = owner.definition.allow_dead or self._allows_dead(item.attributes + inner)
        if item.kind == "field":  # rustc, too, takes the fields of such a layout for used
            definition.allow_dead |= self._has_fixed_layout(owner.item)
        if item.kind == "mod" and "path" in attributes:
            definition.file = words[attributes["path"] + 3].strip("r#")[1:-1].replace("\\\\", "/")
        if owner.item.kind in BODY_KEYWORDS:
            brackets = self._brackets(owner, item)
            anonymous = [at for at in brackets if words[at] == "(" and words[at + 1] in _ANONYMOUS_STARTS]
            definition.container = anonymous[-1] - owner.item.keyword if anonymous else 0
            self.nested.setdefault(owner.definition.moniker, {}).setdefault(item.name, []).append(key)
        if owner.item.kind in ("mod", *BODY_KEYWORDS) and item.kind not in ("impl", "macro") and not is_hidden:
            self._bind(item, key, scope)
        self.entries.append(Entry(definition, item, signature, scope, base))
        if item.kind == "mod":
            region = f"{self.crate.prefix}|{key.removeprefix(self.crate.prefix)}"
            self.scopes[key] = Scope(region=region, module=key, outer=self.scopes[scope].module, path=definition.path)
        if item.kind != "macro" and item.children:
            self._children(len(self.entries) - 1, key if item.kind == "mod" else scope)

    def _signature(self, item: Item) -> Signature:
        try:
            return Signature() if item.kind in ("mod", "macro", "variant") else parse_signature(self.tokens, item)
        except Unparsable as error:
            self.unparsed.append(f"{self.tokens.text(item.keyword, min(item.end, item.keyword + 40))}: {error}")
            return Signature()

    def _moniker(self, base: str, item: Item, signature: Signature, suffix: str) -> tuple[str, str]:
        """Its own moniker, and the start of its children's. A `$n` is added only where two would be the same."""
        if item.kind == "impl":
            parts = [brief(signature.ty), *([brief(signature.trait)] if signature.trait else [])]
            name, before, suffix = (
                parts.pop(),
                "impl#" + "".join(f"[{moniker.escape(part)}]" for part in parts) + "[",
                "]",
            )
        else:
            name, before = item.name, ""
        first = f"{base}{before}{moniker.escape(name)}{suffix}"
        number = self._taken[first]
        self._taken[first] += 1
        key = f"{base}{before}{moniker.escape(f'{name}${number}')}{suffix}" if number else first
        # Inherent impls of one type and `const _` blocks share a base, so that a test-only one renames nothing.
        return key, first if name == "_" or (item.kind == "impl" and not signature.trait) else key

    def _bind(self, item: Item, key: str, scope: str) -> None:
        namespaces = [VALUES] if item.kind in BODY_KEYWORDS else [TYPES]
        if item.kind == "struct" and (item.body is None or self.tokens.words[item.body] == "("):
            namespaces.append(VALUES)
        within = self._visibility(item, scope)
        # First, so that it hides the `extern crate std` that the compiler puts in.
        self.scopes[scope].names.setdefault(item.name, [])[:0] = [Name(within, space, key) for space in namespaces]

    def _import(self, item: Item, scope: str) -> None:
        for path, name in use_paths(self.tokens, item.keyword + 1, item.end):
            meaning = Name(self._visibility(item, scope), imported=path)
            if any(self.tokens.words[at + 1] == "prelude_import" for at in item.attributes):
                self.crate.prelude = ["", *path] if path[:1] in (["std"], ["core"]) else path
            elif name == "*":
                self.scopes[scope].globs.append(meaning)
            elif name != "_":
                self.scopes[scope].names.setdefault(name, []).append(meaning)

    def _extern_crate(self, owner: Entry, item: Item, scope: str) -> None:
        prefix = self.crate.prefix if item.name == "self" else self.crate.externs.get(item.name)
        if prefix is None:
            return
        name, root = plain(self.tokens.words[item.end - 1]), f"{prefix}crate/"
        self.scopes[scope].names.setdefault(name, []).append(Name(self._visibility(item, scope), TYPES, root))
        if owner.item.kind in BODY_KEYWORDS:
            self.nested.setdefault(owner.definition.moniker, {}).setdefault(name, []).append(root)
        elif scope == self.crate.root:
            self.crate.externs[name] = prefix

    def _visibility(self, item: Item, key: str) -> str:
        scope, words = self.scopes[key], self.tokens.words
        if item.visibility is None:
            return scope.region
        if words[item.visibility + 1] != "(":
            return ""
        restriction = words[item.visibility + 2]
        if restriction == "super":
            return self.scopes.get(self.scopes[scope.module].outer, scope).region
        return scope.region if restriction == "self" else self.scopes[self.crate.root].region

    def _depth(self, item: Item) -> int:
        return len(self.tokens.around[item.keyword])

    def _brackets(self, owner: Entry, item: Item) -> list[int]:
        return [at for at in self.tokens.around[item.keyword] if at >= (owner.item.body or 0)]

    def _block_scope(self, owner: Entry, item: Item, outer: str) -> str:
        *around, block = [at for at in self._brackets(owner, item) if self.tokens.words[at] == "{"] or [
            owner.item.keyword
        ]
        if block not in self._blocks:
            outer = next((self._blocks[at] for at in reversed(around) if at in self._blocks), outer)
            name = f"{owner.definition.moniker}{{}}"
            key = self._blocks[block] = f"{name}{self._taken[name]}"
            self._taken[name] += 1
            self.scopes[key] = Scope(region=self.scopes[outer].region, module=self.scopes[outer].module, outer=outer)
            if not around:
                self.body_scopes[owner.definition.moniker] = key
        return self._blocks[block]

    def _allows_dead(self, attributes: list[int]) -> bool:
        words = self.tokens.words
        lints = (words[at + 3 : self.tokens.partner[at]] for at in attributes if words[at + 1] in ("allow", "expect"))
        return any("dead_code" in names or "unused" in names for names in lints)

    def _has_fixed_layout(self, item: Item) -> bool:
        words = self.tokens.words
        hints = (words[at + 3 : self.tokens.partner[at]] for at in item.attributes if words[at + 1] == "repr")
        return any("C" in names or "transparent" in names or "simd" in names for names in hints)

    def _is_proc_macro_table(self, item: Item) -> bool:
        return item.name == "_" and any(
            self.tokens.words[at + 1] == "rustc_proc_macro_decls" for child in item.children for at in child.attributes
        )
