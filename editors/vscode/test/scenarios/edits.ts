/** Answers that stay on the screen while the code changes under them. */
import assert from "node:assert/strict";
import { manifest, replaceIn, scenario, writeFiles } from "../endToEnd/scenario";
import { eventually } from "../endToEnd/workbench";

const FILE = "src/lib.rs";

const step = scenario("edits", (folder) => {
  writeFiles(folder, {
    "Cargo.toml": manifest("small"),
    [FILE]: "// top\nfn target() {}\n\npub fn caller() {\n    target();\n}\n",
  });
  return {};
});

step("a row follows lines that are added above it and not saved", async (code) => {
  await code.goTo(FILE, "target");
  await code.ready();
  await code.command("Mímir: Show Callers");
  await code.treeIs(/^target/, /^ caller \| static · lib.rs:5/);
  await code.goTo(FILE, "// top");
  await code.page.keyboard.insertText("\n\n\n");
  await code.row(/^caller/).click();
  await code.cursorAt("Ln 8,");
  await code.treeIs(/^target/, /^ caller \| static · lib.rs:8/);
});

step("the top row follows a new snapshot", async (code) => {
  await code.command("File: Save All Files");
  await eventually(async () => assert.equal(await code.page.locator(".tab.dirty").count(), 0));
  replaceIn(code.folder, FILE, "// top", "pub fn early() { target() }\n// top");
  await code.row(/^early/).waitFor();
  await code.row(/^target/).click();
  await code.cursorAt("Ln 6, Col 10");
});

step("a tree outlives a new version of its package", async (code) => {
  replaceIn(code.folder, "Cargo.toml", "0.1.0", "0.2.0");
  replaceIn(code.folder, FILE, /early/, "earlier");
  await code.row(/^earlier/).waitFor();
});

step("after a rename, the tree and the picture say that the function is gone", async (code) => {
  await code.ask(FILE, "target() {}", "Show Callers");
  await code.command("Mímir: Show Call Graph");
  await code.box(/^caller$/).waitFor();
  replaceIn(code.folder, FILE, /target/g, "renamed");
  await code.message(/^target is gone/).waitFor();
  await code.picture.locator("#note", { hasText: /^target is gone/ }).waitFor();
  await code.treeIs();
});

step("lenses are marked while the crate does not compile", async (code) => {
  await code.goTo(FILE, "renamed");
  replaceIn(code.folder, FILE, /$/, "fn (");
  await code.lens(/^2\scallers\s·\sstale$/).waitFor();
  replaceIn(code.folder, FILE, /fn \($/, "");
  await code.lens(/^2\scallers$/).waitFor();
});

step("a warning says why implementations may be stale, and the compiler's words in it stay text", async (code) => {
  const door = "pub trait Door { fn open(&self); }\nimpl Door for u8 { fn open(&self) {} }\n";
  replaceIn(code.folder, FILE, /$/, `${door}pub fn enter() { renamed() }\n`);
  await code.lens(/^3\scallers$/).waitFor();
  replaceIn(code.folder, FILE, /$/, 'compile_error!("[about](command:workbench.action.showAboutDialog)");\n');
  await code.status.filter({ hasText: /small.* failed/ }).waitFor();
  await code.goTo(FILE, "open(&self);");
  await code.command("Peek Implementations");
  const warning = code.notification(/small \(lib\) failed, so answers may be stale.*about/);
  await warning.waitFor();
  assert.equal(await warning.locator(".notification-list-item-message a").count(), 0);
  assert.match(await warning.innerText(), /\(command:workbench/);
});
