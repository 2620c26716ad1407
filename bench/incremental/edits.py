"""Random edits to the text of two crates, of which the upper depends on the lower.

What an edit adds stands on one line, with a mark, so that a later edit can take it out again. An edit to the real code,
such as a renaming, need not compile: the caller then saves the texts from before it.
"""

import re
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from mimir_wrapper.compiler.items import Item
from mimir_wrapper.compiler.source import SourceFile

_MARK = " // added"
_SUPPORT = """
pub trait Probe { fn probe(&self) {} fn other(&self) { self.probe() } }
pub fn probe_dyn(it: &dyn Probe) { it.other() }
pub fn probe_with<P: Probe>(it: P) { it.probe() }
pub fn probe_run<R>(it: impl FnOnce() -> R) -> R { it() }
pub fn probe_a() {}
pub fn probe_b() {}
#[macro_export] macro_rules! probe_call { ($e:expr) => {{ $crate::probe_a(); $e; }} }
#[macro_export] macro_rules! probe_impl { ($t:ty) => { impl $crate::Probe for $t { fn probe(&self) { $crate::probe_a() } } } }
#[macro_export] macro_rules! probe_make { ($n:ident) => { pub fn $n() { $crate::probe_a() } } }
"""  # noqa: E501
_STATEMENTS = (
    "{lower}::probe_b();",
    "{lower}::probe_run(|| {ty}::default());",
    "{lower}::probe_dyn(&{ty}::default());",
    "{lower}::probe_with({ty}::default());",
    "{lower}::probe_call!({ty}::default().count += {n});",
    'let _ = format!("{{:?}}", vec![{ty}::default()].clone());',
    "let _: Box<dyn Fn() -> u32> = Box::new(|| {ty}::default().count);",
    "let run: fn({ty}) = {lower}::probe_with; run(Default::default());",
    "{{ struct Local; impl {lower}::Probe for Local {{}} {lower}::probe_dyn(&Local); }}",
    '#[cfg(feature = "probe")] {lower}::probe_a();',
    "debug_assert!({lower}::probe_run(|| true));",
)
_IMPLS = (
    "impl {lower}::Probe for {name} {{}}",
    "impl {lower}::Probe for {name} {{ fn probe(&self) {{ {lower}::probe_b() }} }}",
    "impl {lower}::Probe for {name} {{ fn other(&self) {{}} }}",
    "{lower}::probe_impl!({name});",
)


class Crate(NamedTuple):
    name: str
    manifest: str
    root: str
    files: list[str]  # those that are compiled


class _Found(NamedTuple):
    crate: Crate
    file: SourceFile
    item: Item


class Editor:
    def __init__(self, texts: dict[str, str], lower: Crate, upper: Crate, random: Random) -> None:
        self.texts, self._lower, self._crates, self._random = dict(texts), lower, (lower, upper), random
        self._serial = 0
        self._parsed: dict[str, SourceFile] = {}
        self.texts[lower.root] += _SUPPORT
        if upper.root.endswith("lib.rs"):  # its tests would double the cost of a save; the lower crate keeps its own
            self.texts[upper.manifest] += "\n[lib]\ntest = false\nbench = false\n"
        for crate in self._crates:
            self.texts[crate.manifest] += "\n[features]\ndefault = []\nprobe = []\n"
            self.add_type(crate)

    def edit(self) -> str:
        """Changes `texts`, and names the kind of edit."""
        weights: dict[Callable[[], None], int] = {
            self.add_statement: 20,
            self.remove_addition: 18,
            self.shift_lines: 8,
            self.swap_items: 7,
            self.rename: 5,
            self.delete_item: 1,
            self.add_type: 5,
            self.add_field: 7,
            self.add_impl: 6,
            self.change_impl: 7,
            self.add_drop: 4,
            self.change_macro: 5,
            self.invoke_macro: 4,
            self.change_manifest: 3,
        }
        before = dict(self.texts)
        while self.texts == before:
            self._serial += 1
            (chosen,) = self._random.choices(list(weights), list(weights.values()))
            chosen()
        return chosen.__name__

    def add_statement(self) -> None:
        crate, file, item = self._pick(lambda item: item.kind == "fn" and "const" not in item.qualifiers)
        if types := self._types(crate):
            form = self._random.choice(_STATEMENTS)
            self._insert(file, item.body, form.format(**self._words(crate), ty=self._random.choice(types)))

    def remove_addition(self) -> None:
        """With all the lines that name what it declares."""
        lines = [(name, line) for name, text in self.texts.items() for line in text.split("\n") if _MARK in line]
        name, line = self._random.choice(lines) if lines else ("", "")
        if declared := re.search(r"(?<=pub struct )Added\d+\b|\badded_\d+(?=:)", line):
            fields = {field for _, other in lines if declared[0] in other for field in re.findall(r"added_\d+", other)}
            names = "|".join([declared[0], *sorted(fields)])
            self._replace(rf"(?m)^.*\b({names})\b.*{_MARK}\n", "")
        elif line:
            self.texts[name] = self.texts[name].replace(f"{line}\n", "", 1)

    def shift_lines(self) -> None:
        _, file, item = self._pick(lambda item: item.kind in ("fn", "impl", "macro"))
        self._insert(file, self._random.choice([item.body, item.end]) if item.kind != "macro" else item.body, "")

    def swap_items(self) -> None:
        """rustc numbers impls in their order."""
        _, file, item = self._pick(lambda item: item.kind in ("fn", "impl", "struct"))
        around = file.items_at(item.keyword)
        siblings = around[-2].children if len(around) > 1 else file.items
        for other in [each for each in siblings if each.start == item.end + 1 and each.kind in ("fn", "impl")]:
            if _is_real(file, other):
                first, middle, last = file.tokens.starts[item.start], _after(file, item.end), _after(file, other.end)
                text = file.text
                self.texts[file.name] = f"{text[:first]}{text[middle:last]}\n{text[first:middle]}{text[last:]}"

    def rename(self) -> None:
        _, _, item = self._pick(lambda item: item.kind in ("fn", "struct", "enum", "macro"))
        is_distinct = item.name.count("_") > 1 or len(re.findall("[A-Z]", item.name)) > 1 or item.kind == "macro"
        if is_distinct and not any(re.search(rf"(std|fs|io)::{item.name}\b", text) for text in self.texts.values()):
            self._replace(rf"\b{item.name}\b", f"{item.name}x")

    def delete_item(self) -> None:
        _, file, item = self._pick(lambda item: item.kind == "fn" and item.visibility is not None)
        self.texts[file.name] = file.text[: file.tokens.starts[item.start]] + file.text[_after(file, item.end) :]

    def add_type(self, crate: Crate | None = None) -> None:
        crate, self._serial = crate or self._random.choice(self._crates), self._serial + 1
        name, file = f"Added{self._serial}", self._file(crate.root)
        inner = self._random.choice(["u8", "String", "Vec<Option<Box<u8>>>"])
        derives = "#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]"
        declaration = f"{derives} pub struct {name} {{ pub count: u32, pub inner: {inner} }}"
        impl = self._random.choice(_IMPLS).format(**self._words(crate), name=name)
        places = [item.end for item in file.items if item.kind in ("fn", "impl") and _is_real(file, item)]
        self._insert(file, self._random.choice(places), f"{declaration} {impl}")

    def add_field(self) -> None:
        """To a real struct, and to each of its literals."""
        crate, file, item = self._pick(lambda item: item.kind == "struct")
        if (types := self._types(crate)) and file.words[item.body or 0] == "{":
            field, literal = (
                f"added_{self._serial}",
                rf"(?<!struct )(?<!impl )(?<!for )(?<![>&] )(?<![&:])\b{item.name} \{{",
            )
            self._insert(file, item.body, f"{field}: {self._random.choice(types)},")
            self._replace(literal, rf"\g<0>\n{field}: Default::default(),{_MARK}\n", crate)

    def add_impl(self) -> None:
        """For a real type, with a function that coerces it."""
        crate, file, item = self._pick(lambda item: item.kind in ("struct", "enum"))
        is_plain = file.words[item.name_at + 1] in ("{", "(") and item in file.items
        if is_plain and not re.search(rf"Probe for {item.name}\b|probe_impl!\({item.name}\)", file.text):
            impl = self._random.choice(_IMPLS).format(**self._words(crate), name=item.name)
            user = f"fn coerces_{self._serial}(it: &{item.name}) {{ {self._words(crate)['lower']}::probe_dyn(it) }}"
            self._insert(file, item.end, f"{impl} {user}")

    def change_impl(self) -> None:
        crate = self._random.choice(self._crates)
        names = re.findall(r"(?:Probe for |probe_impl!\()([A-Z]\w+)", "".join(map(self.texts.__getitem__, crate.files)))
        for name in self._random.sample(names, min(1, len(names))):
            new = self._random.choice(_IMPLS).format(**self._words(crate), name=name)
            for form in _IMPLS:
                self._replace(re.escape(form.format(**self._words(crate), name=name)), new, crate)

    def add_drop(self) -> None:
        crate, file, item = self._pick(lambda item: item.kind == "impl")
        own = [name for name in self._types(crate) if name.startswith("crate::")]
        for name in self._random.sample(own, min(1, len(own))):
            if not any(f"Drop for {name} " in self.texts[each] for each in crate.files):
                self._insert(file, item.end, f"impl Drop for {name} {{ fn drop(&mut self) {{ self.count = 0 }} }}")

    def change_macro(self) -> None:
        macro, callee = self._random.choice(["call", "impl", "make"]), self._random.choice("ab")
        self._replace(rf"(macro_rules! probe_{macro} .*\$crate::probe_)[ab]\(", rf"\g<1>{callee}(")

    def invoke_macro(self) -> None:
        crate, file, item = self._pick(lambda item: item.kind == "impl")
        self._insert(file, item.end, f"{self._words(crate)['lower']}::probe_make!(made_{self._serial});")

    def change_manifest(self) -> None:
        name = self._random.choice(self._crates).manifest
        text, version = self.texts[name], r'(?m)^(version = "\d+\.\d+\.)(\d+)'
        flipped = 'default = ["probe"]' if "default = []" in text else "default = []"
        example = '\n[[test]]\nname = "again"\npath = "src/lib.rs"\n' if name == self._lower.manifest else ""
        options = [
            re.sub(r"(?m)^default = .*", flipped, text),
            re.sub(version, lambda found: f"{found[1]}{int(found[2]) + 1}", text, count=1),
            text.replace(example, "") if example in text else text + example,
        ]
        self.texts[name] = self._random.choice(options)

    def _words(self, crate: Crate) -> dict[str, object]:
        return {"lower": "crate" if crate is self._lower else self._lower.name, "n": self._serial}

    def _types(self, crate: Crate) -> list[str]:
        """The added ones that it can name."""
        homes = {self._lower.root: self._lower.name, crate.root: "crate"}
        return [
            f"{path}::{name}"
            for root, path in homes.items()
            for name in re.findall(r"struct (Added\d+)", self.texts[root])
        ]

    def _file(self, name: str) -> SourceFile:
        if name not in self._parsed or self._parsed[name].text != self.texts[name]:
            self._parsed[name] = SourceFile(name, self.texts[name])
        return self._parsed[name]

    def _items(self) -> Iterator[_Found]:
        for crate in self._crates:
            for file in map(self._file, crate.files):
                todo = list(file.items)
                while todo:
                    if (item := todo.pop()).body and _is_real(file, item):
                        yield _Found(crate, file, item)
                        todo += item.children if item.kind in ("impl", "mod") else []

    def _pick(self, fits: Callable[[Item], bool]) -> _Found:
        return self._random.choice([found for found in self._items() if fits(found.item)])

    def _insert(self, file: SourceFile, token: int | None, line: str) -> None:
        at = _after(file, token or 0)
        self.texts[file.name] = f"{file.text[:at]}\n{line}{_MARK}\n{file.text[at:]}"

    def _replace(self, pattern: str, new: str, crate: Crate | None = None) -> None:
        folder = crate.manifest.removesuffix("Cargo.toml") if crate else ""
        for name in [name for name in self.texts if name.endswith(".rs") and name.startswith(folder)]:
            self.texts[name] = re.sub(pattern, new, self.texts[name])


def _after(file: SourceFile, token: int) -> int:
    return file.tokens.starts[token] + len(file.words[token])


def _is_real(file: SourceFile, item: Item) -> bool:
    line = file.line(item.keyword)
    return not re.search(f"{_MARK}|[pP]robe", file.lines(line, line))
