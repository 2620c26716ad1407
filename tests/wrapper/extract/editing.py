"""A two-crate workspace kept as a model, with random edits that leave it compiling, and others that break it."""

from dataclasses import dataclass, field

from harness.workspaces import manifest

PRELUDE = """\
#![allow(warnings)]
pub trait Act { fn act(&self); fn rest(&self) {} }
macro_rules! call { ($f:path) => { $f(); crate::anchor() }; }
macro_rules! make { ($n:ident) => { pub fn $n() { crate::anchor() } }; }
macro_rules! acts { ($($t:ty),*) => { $(impl crate::Act for $t { fn act(&self) { crate::anchor() } })* }; }
macro_rules! counted { () => {{ static COUNT: fn() = crate::anchor; COUNT() }}; }
pub fn anchor() {}
pub fn with<A: Act>(a: &A) { a.act() }
"""
STATEMENTS = (
    "{fn}();",
    "call!({fn});",
    "(|| {fn}())();",
    "let _ = async {{ {fn}() }};",
    "counted!();",
    "let _ = || counted!();",
    "if {n} > 1 {{ {fn}(); counted!() }}",
    "{{ use {fn} as named; named() }}",
    "fn inner_{n}() {{ {fn}() }} inner_{n}();",
    "let mut v = <{ty}>::default(); v.{field} += 1;",
    "let v = <{ty}>::default(); let _ = v.{field} + {n};",
    "crate::with(&<{ty}>::default());",
    "crate::Act::rest(&<{ty}>::default());",
    "(&<{ty}>::default() as &dyn crate::Act).act();",
    'println!("{{:?}}", <{ty}>::default());',
    "let _ = [0u8; {n}];",
    "// {n}",
)
BREAKS = ('let _: u8 = "text";', "missing();", "let = ;", "let s = String::new(); drop(s); drop(s);")


@dataclass(eq=False)
class Function:
    name: str
    module: str
    statements: list = field(default_factory=list)
    made: bool = False
    padding: int = 0


@dataclass(eq=False)
class Struct:
    name: str
    module: str
    fields: list
    impl: str = "hand"  # or `macro`, or `override`
    drops: bool = False
    padding: int = 0


class Workspace:
    def __init__(self, random):
        self.random, self.count, self.broken, self.header = random, 0, None, 0
        self.modules, self.items = ["", "first"], []
        for _ in range(3):
            self.add_struct()
        for _ in range(6):
            self.add_function()

    def edit(self):
        edits = [self.change_body] * 4 + [self.shift, self.shift, self.reorder, self.move, self.rename, self.delete]
        edits += [self.add_function, self.add_struct, self.change_fields, self.change_impl, self.change_modules]
        edits += [self.change_macros]
        chosen = self.random.choice(edits)
        chosen()
        return chosen.__name__

    def break_build(self):
        self.broken = (self.random.choice([f for f in self.of(Function) if not f.made]), self.random.choice(BREAKS))

    def files(self):
        declared = "".join(f"pub mod {name};\n" for name in self.modules if name)
        texts = {name: "".join(self.text(item) for item in self.items if item.module == name) for name in self.modules}
        prelude = PRELUDE.replace("macro_rules! call", "\n" * self.header + "macro_rules! call")
        prelude = prelude.replace("$f(); crate::anchor()", "$f(); " + "crate::anchor(); " * (self.header % 3) + "()")
        calls = "".join(
            f"    base{self.path(function).removeprefix('crate')}();\n" for function in self.of(Function)[:3]
        )
        user = self.path(self.of(Struct)[0]).replace("crate", "base", 1)
        return {
            "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["base", "top"]\n',
            "base/Cargo.toml": manifest("base"),
            "top/Cargo.toml": manifest("top", '[dependencies]\nbase = { path = "../base" }\n'),
            "base/src/lib.rs": prelude + declared + texts.pop(""),
            **{f"base/src/{name}.rs": text for name, text in texts.items()},
            "top/src/main.rs": f"fn main() {{\n{calls}}}\nfn acts(v: &{user}) {{ base::Act::rest(v) }}\n",
        }

    def text(self, item):
        before = "// moved\n" * item.padding
        if isinstance(item, Function):
            if item.made:
                return f"{before}make!({item.name});\n"
            lines = [self.statement(*parts) for parts in item.statements]
            lines += [self.broken[1]] if self.broken and self.broken[0] is item else []
            return f"{before}pub fn {item.name}() {{\n" + "".join(f"    {line}\n" for line in lines) + "}\n"
        fields = "".join(f"    pub {name}: u8,\n" for name in item.fields)
        rest = "fn rest(&self) { crate::anchor() }" if item.impl == "override" else ""
        impl = f"impl crate::Act for {item.name} {{ fn act(&self) {{}} {rest} }}"
        drop = f"impl Drop for {item.name} {{ fn drop(&mut self) {{}} }}\n" if item.drops else ""
        impl = f"acts!({item.name});" if item.impl == "macro" else impl
        return f"{before}#[derive(Debug, Default)]\npub struct {item.name} {{\n{fields}}}\n{drop}{impl}\n"

    def statement(self, form, function, struct, name, number):
        function = function if function in self.items else self.of(Function)[0]
        struct = struct if struct in self.items else self.of(Struct)[0]
        name = name if name in struct.fields else struct.fields[0]
        return form.format(fn=self.path(function), ty=self.path(struct), field=name, n=number)

    def path(self, item):
        return "::".join(filter(None, ("crate", item.module, item.name)))

    def of(self, kind):
        return [item for item in self.items if isinstance(item, kind)]

    def fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def insert(self, sequence, value):
        sequence.insert(self.random.randint(0, len(sequence)), value)

    def add_function(self):
        made = len(self.of(Function)) > 2 and self.random.random() < 0.25
        function = Function(self.fresh("f"), self.random.choice(self.modules), made=made)
        self.insert(self.items, function)
        for _ in range(3):
            self.add_statement(function)

    def add_statement(self, function):
        choice, self.count = self.random.choice, self.count + 1
        struct = choice(self.of(Struct))
        parts = (choice(STATEMENTS), choice(self.of(Function)), struct, choice(struct.fields), self.count)
        self.insert(function.statements, parts)

    def add_struct(self):
        self.insert(
            self.items, Struct(self.fresh("S"), self.random.choice(self.modules), [self.fresh("a"), self.fresh("a")])
        )

    def change_body(self):
        function = self.random.choice(self.of(Function))
        if function.statements and self.random.random() < 0.4:
            function.statements.remove(self.random.choice(function.statements))
        else:
            self.add_statement(function)

    def shift(self):
        self.random.choice(self.items).padding = self.random.randint(0, 3)

    def reorder(self):
        self.insert(self.items, self.items.pop(self.random.randrange(len(self.items))))

    def move(self):
        self.random.choice(self.items).module = self.random.choice(self.modules)

    def rename(self):
        item = self.random.choice(self.items)
        item.name = self.fresh(item.name[0])

    def delete(self):
        item = self.random.choice(self.items)
        if len([other for other in self.of(type(item)) if not getattr(other, "made", False)]) > 2:
            self.items.remove(item)

    def change_fields(self):
        fields = self.random.choice(self.of(Struct)).fields
        self.insert(fields, self.fresh("a"))
        if self.random.random() < 0.5:
            fields.pop(self.random.randrange(len(fields)))

    def change_impl(self):
        struct = self.random.choice(self.of(Struct))
        struct.impl, struct.drops = self.random.choice(["hand", "macro", "override"]), self.random.random() < 0.5

    def change_modules(self):
        old, new = self.random.choice(self.modules), self.fresh("m")
        self.modules = [name for name in self.modules if name != old or not name] + [new]
        for item in self.items:
            item.module = new if item.module == old else item.module

    def change_macros(self):
        self.header += 1
