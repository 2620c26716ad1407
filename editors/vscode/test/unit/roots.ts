import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { cargoRoot } from "../../src/server/roots";
import { folderWith } from "./folders";

const crate = (name: string, more = "") => `[package]\nname = "${name}"\n${more}\n[lib]\npath = "lib.rs"\n`;

test("a directory's workspace is the one that cargo names", (t) => {
  const top = folderWith(t, {
    "main/Cargo.toml": '\ufeff[workspace]\r\nmembers = ["crates/*", "old/kept", "../far"]\r\nexclude = ["old"]\r\n',
    "main/crates/a/Cargo.toml": crate("a"),
    "main/old/kept/Cargo.toml": crate("kept"),
    "main/old/left/Cargo.toml": crate("left"),
    "main/fuzz/Cargo.toml": crate("fuzz", "[workspace]"),
    "far/Cargo.toml": crate("far", 'workspace = "../main"'),
    "alone/Cargo.toml": crate("alone"),
    "alone/inner/Cargo.toml": crate("inner"),
  });
  const roots = [
    "main",
    "main/crates",
    "main/crates/a",
    "main/old/kept",
    "main/old/left",
    "main/fuzz",
    "far",
    "alone/inner",
  ];
  for (const cwd of roots.map((path) => join(top, path))) {
    const named = execFileSync("cargo", ["locate-project", "--workspace", "--message-format=plain"], { cwd });
    assert.equal(cargoRoot(cwd), dirname(named.toString()), cwd);
  }
  assert.equal(cargoRoot(top), undefined);
});

test("a broken manifest or a vendored crate starts no second server", (t) => {
  const top = folderWith(t, {
    "Cargo.toml": "[workspace",
    "a/Cargo.toml": crate("a"),
    "b/Cargo.toml": "[package",
    "vendor/c/Cargo.toml": crate("c", "[workspace]"),
    "vendor/c/.cargo-checksum.json": "{}",
  });
  for (const path of ["a", "b", "vendor/c/src"]) assert.equal(cargoRoot(join(top, path)), top);
});
