/** A window with three folders: two members of `first`, and `second`, which holds a workspace called `inner` too. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { manifest, replaceIn, scenario, writeFiles } from "../endToEnd/scenario";
import { eventually } from "../endToEnd/workbench";

const WINDOW = "all.code-workspace";
const library = (name: string) => `fn unused_in_${name}() {}\npub fn loop_in_${name}() { loop_in_${name}() }\n`;

const step = scenario("workspaces", (folder) => {
  writeFiles(folder, {
    [WINDOW]: JSON.stringify({ folders: [{ path: "first/a" }, { path: "first/b" }, { path: "second" }] }),
    "first/Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["a", "b"]\n',
    "first/mimir.toml": '[[gate]]\nname = "no exit"\nsink = ["std::process::exit"]\n',
    "first/a/Cargo.toml": manifest("a"),
    "first/a/src/lib.rs": library("first"),
    "first/b/Cargo.toml": manifest("b"),
    "first/b/src/main.rs": "fn main() { std::process::exit(0) }\n",
    "second/Cargo.toml": manifest("second"),
    "second/src/lib.rs": library("second"),
    "second/inner/Cargo.toml": manifest("inner", '[workspace]\n[lib]\npath = "inner.rs"\n'),
    "second/inner/inner.rs": library("inner"),
  });
  return { opened: join(folder, WINDOW) };
});

step("a gate's finding is counted once, though two folders lead to it", async (code) => {
  await code.ask("first/b/src/main.rs", "main", "Check Gates");
  await code.row("no exit").waitFor();
  await code.goTo("second/src/lib.rs", "unused");
  await code.lens(/^0\scallers/).waitFor();
  await code.ready();
  assert.match((await code.page.locator('[id="status.problems"]').innerText()).replace(/\s/g, ""), /^01$/);
});

step("a command takes the active file's workspace, and names it", async (code) => {
  for (const [file, name] of [
    ["second/inner/inner.rs", "inner"],
    ["second/src/lib.rs", "second"],
  ] as const) {
    await code.ask(file, "unused", "Find Dead Code");
    await code.treeIs(/^Never reached/, new RegExp(`^ unused_in_${name} `));
    await code.message(`In ${name}.`).waitFor();
    await code.status.filter({ hasText: `(${name})` }).waitFor();
    await code.command("Mímir: Find Cycles");
    await code.treeIs(new RegExp(`^loop_in_${name} `));
  }
});

step("the status bar shows a failure only in its own workspace", async (code) => {
  replaceIn(code.folder, "second/inner/inner.rs", /$/, "fn (");
  await code.goTo("second/inner/inner.rs", "unused");
  await code.status.filter({ hasText: /inner.*failed/ }).waitFor();
  await code.goTo("second/src/lib.rs", "unused");
  await code.ready();
});

step("with no file open, a command asks which workspace", async (code) => {
  await code.command("View: Close All Editors");
  await code.command("Mímir: Find Dead Code");
  await code.page.locator(".quick-input-title", { hasText: "Which Cargo workspace?" }).waitFor();
  const offered = await code.page.locator(".quick-input-list .label-name").allTextContents();
  assert.deepEqual(offered.sort(), ["first", "inner", "second"]);
  await code.pick("first", "first");
  await code.treeIs(/^Never reached/, /^ unused_in_first /);
});

step("a removed folder's tree and pictures go away", async (code) => {
  await code.ask("second/src/lib.rs", "loop_in", "Show Callers");
  await code.row("loop_in_second").first().waitFor();
  await code.command("Mímir: Show MIR");
  await code.box(/^bb0$/).waitFor();
  replaceIn(code.folder, WINDOW, ',{"path":"second"}', "");
  await code.treeIs();
  await eventually(async () => assert.equal(await code.page.locator(".tab", { hasText: "MIR:" }).count(), 0));
  await code.ready();
});
