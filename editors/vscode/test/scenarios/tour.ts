/** Each feature once, on the example workspace. */
import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ACCOUNT, copyBank, LIB, MAIN, scenario } from "../endToEnd/scenario";
import { eventually } from "../endToEnd/workbench";

const FINGERPRINT = /\b[0-9a-f]{16}\b/;

const step = scenario("tour", copyBank);

step("a lens opens a peek", async (code) => {
  await code.goTo(LIB, "post(&mut");
  await code.clickLens("fn post(", /^2\scallers/);
  await code.peekIs(/post\(from, to, amount\)/, /post\("cash", to, amount\)/);
});

step("a function has one lens until more are chosen", async (code) => {
  const titles = async () => (await code.lensesAbove("fn post(")).allTextContents();
  assert.equal((await titles()).length, 1);
  await code.status.click();
  await code.pick("Lenses", "Choose Lenses");
  await code.page.locator(".quick-input-title", { hasText: "lenses" }).waitFor();
  await code.pick("reach", "reach");
  await code.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
  await eventually(async () => assert.match((await titles()).join(), /^2\scallers,reaches\s\d+$/));
});

step("a dyn call leads to its impls", async (code) => {
  await code.goTo(LIB, "record(");
  await code.command("Peek Implementations");
  await code.peekIs(/record.* in journal.rs/, /record.* in journal.rs/);
});

step("a hover has the fingerprint that the MIR picture has, and a block highlights its source", async (code) => {
  await code.goTo(LIB, "post(&mut");
  await code.command("Show or Focus Hover");
  const hover = await code.page.locator(".monaco-hover:visible", { hasText: /[0-9a-f]{16}/ }).innerText();
  await code.page.keyboard.press("Escape");
  await code.command("Mímir: Show MIR");
  await code.picture.locator("#note", { hasText: FINGERPRINT.exec(hover)?.[0] ?? "no fingerprint" }).waitFor();
  assert.match((await code.box(/^bb0$/).locator(".aside").textContent()) ?? "", FINGERPRINT);
  await code.box("Account::credit").click();
  const line = readFileSync(join(code.folder, LIB), "utf8")
    .split("\n")
    .findIndex((text) => text.includes(".credit("));
  await code.page.locator(".active-line-number", { hasText: String(line + 1) }).waitFor();
  await code.page.locator(".view-overlays [class*=TextEditorDecorationType]").first().waitFor();
  await code.command("View: Close All Editor Groups");
});

step("the call graph expands, jumps and exports", async (code) => {
  await code.ask(LIB, "post(&mut", "Show Call Graph");
  await code.box("<Console as Journal>::record").waitFor();
  assert.equal(await code.picture.locator("#scene .arrow.dispatched").count(), 2);
  assert.deepEqual(await code.picture.locator(".frame text").allTextContents(), [
    "ledger",
    "account",
    "journal",
    "money",
  ]);
  await code.box("Ledger::deposit").locator(".handle.left").click();
  await code.box(/^run$/).waitFor();
  await code.box(/^run$/).locator(".box").click();
  await code.page.locator(`.monaco-editor[data-uri$="${MAIN}"]`).waitFor();

  await code.picture.getByRole("button", { name: "Export SVG" }).click();
  await code.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
  await eventually(() => {
    const svg = readFileSync(join(code.folder, "Calls-Ledger-post.svg"), "utf8");
    assert.match(svg, /^<svg .*fill="rgb.*>&lt;Console as Journal&gt;::record<\/text>/s);
  });
  await code.command("View: Close All Editor Groups");
});

step("the tree expands, and a save changes it and the lens", async (code) => {
  await code.ask("ledger/src/journal.rs", "println!", "Show Callers");
  await code.expand("Ledger::post");
  const top = [/^<Console as Journal>::record/, /^ Ledger::post \| dyn · lib.rs:\d+/];
  const callers = [/^ {2}Ledger::(deposit|transfer) \| static/, /^ {2}Ledger::(deposit|transfer) \| static/];
  await code.treeIs(...top, ...callers);

  await code.goTo(LIB, "fn post(");
  await code.page.keyboard.insertText('pub fn tip(&mut self) { self.post("é😀", "b", Money(1)); }');
  await code.page.keyboard.press("Enter");
  await code.page.keyboard.press("Control+s");
  await code.treeIs(...top, ...callers, /^ {2}Ledger::tip \| static/);
  await code.clickLens("fn post(", /^3\scallers/);
  await code.peekIs(/post/, /post/, /post\("é😀"/);
});

step("a field shows its writers", async (code) => {
  await code.ask(ACCOUNT, "balance: ", "Show Field Writers");
  const writer = /^ Account::(credit|debit) \| write/;
  await code.treeIs(/balance/, writer, writer, /^ Initialised by/, /^ Read by/);
});

step("a gate's finding is a problem, and opens into its path", async (code) => {
  await code.page.locator('[id="status.problems"]', { hasText: "1" }).waitFor();
  await code.command("Mímir: Check Gates");
  await code.row("balances change only by a posting").waitFor();
  await code.row("pay_bonus").first().waitFor();
  await code.row(/balance.*write/).click();
  await code.page.locator(`.monaco-editor[data-uri$="${ACCOUNT}"]`).waitFor();
});

step("each question about a function has its tree", async (code) => {
  await code.ask(MAIN, "fn main", "Show Path To…");
  await code.answer("Path from", "Ledger::post");
  await code.treeIs(/^main/, /^run \| static/, /^Ledger::(deposit|transfer) \| static/, /^Ledger::post \| static/);

  await code.ask(ACCOUNT, "freeze(", "Show Tests That Reach This");
  await code.expand("a_frozen_account_pays_nothing");
  await code.treeIs(/^a_frozen_account/, /^ Account::freeze \| static/);
  await code.ask(LIB, "deposit(", "Show Impact");
  await code.row(/^teller/).waitFor();
  await code.ask("ledger/src/journal.rs", "flush(&self", "Show Effects");
  await code.row(/^files/).waitFor();
  await code.ask(LIB, "deposit(", "Show Reach");
  await code.row(/^Ledger::post/).waitFor();
});

step("each question about the workspace has its tree", async (code) => {
  await code.command("Mímir: Find Dead Code");
  await code.row("Account::thaw").waitFor();
  assert.equal(await code.row("Ledger::post").count(), 0);
  await code.command("Mímir: Find Cycles");
  await code.message("No function is recursive").waitFor();
  await code.command("Mímir: Find Clones");
  await code.message("No two functions").waitFor();
  const body = `if n < 2 {
    n
  } else {
    twin_a(n - 1) * 3 + n.pow(2) / n.count_ones() - n.leading_zeros() % n.ilog2()
  }`;
  const twins = ["twin_a", "twin_b"].map((name) => `pub fn ${name}(n: u32) -> u32 { ${body} }\n`);
  appendFileSync(join(code.folder, "ledger/src/money.rs"), twins.join(""));
  await code.row(/^twin_b.*%/).waitFor();
  await code.command("Mímir: Find Cycles");
  await code.treeIs(/^twin_a/);
});

step("a crate's uses and the tables have their trees", async (code) => {
  await code.command("Mímir: Show Uses of a Crate…");
  await code.answer("Uses of a crate", "std");
  await code.row(/^std::fs::write/).waitFor();
  await code.command("Mímir: Show Tables");
  await code.message("No function is marked").waitFor();
  const table = '#[cfg_attr(mimir, mimir::table(name = "rates", read))]';
  appendFileSync(join(code.folder, "ledger/src/money.rs"), `${table}\npub fn rate() {}\npub fn quote() { rate() }\n`);
  await code.treeIs(/^rates/, /^ Written by \| 0/, /^ Read by \| 2/, /^ {2}rate \| direct/, /^ {2}quote/);
});

step("a build gives a size lens, which lists the instances", async (code) => {
  await code.command("Mímir: Find Bloat in a Release Build");
  await code.row(/^teller.*of code/).waitFor({ timeout: 120_000 });
  await code.goTo(MAIN, "main(");
  await code.clickLens("fn main(", /^1\sinstance\s·\s[\d.]+\sK?B/);
  await code.row(/B\s+teller::main$/).waitFor();
});

step("traced tests give counts to lenses, lists, the hover and the call graph", async (code) => {
  appendFileSync(join(code.folder, "mimir.toml"), '[[capture]]\nfunctions = ["ledger::Ledger::deposit"]\n');
  await code.ask(LIB, "post(&mut", "Trace Tests That Reach This");
  await code.notification("Tests that reach Ledger::post: 3 tests ran: 3 passed").waitFor();
  await code.command("Notifications: Clear All Notifications");
  await code.goTo(LIB, "record(");
  await code.clickLens(".record(", /^2\stargets\s·\s1\sran$/);
  await code.treeIs(/^4× <Console as Journal>::record/, /^0× <FileJournal as Journal>::record/);
  await code.clickLens("fn post(", /^ran\s4×$/);
  await code.treeIs(/^Ledger::post/, /^ Ledger::deposit \| static · ran 3×/, /^ Ledger::transfer \| static · ran 1×/);
  await code.command("Mímir: Show What Ran");
  await code.row(/^14× Ledger::account/).waitFor();

  await code.goTo(LIB, "deposit(");
  await code.command("Show or Focus Hover");
  await code.page.locator(".monaco-hover:visible", { hasText: 'to = "savings", amount = Money(500)' }).waitFor();
  await code.page.keyboard.press("Escape");
  await code.ask(LIB, "post(&mut", "Show Call Graph");
  const weighted = code.picture.locator("#scene .arrow", { hasText: "dyn, 4×" }).locator("path");
  assert.match((await weighted.getAttribute("style")) ?? "", /stroke-width: 2\.6/);
  await code.command("View: Close All Editor Groups");
});

step("the status bar names a failing unit, and leads to the doctor and a restart", async (code) => {
  const source = readFileSync(join(code.folder, MAIN), "utf8");
  writeFileSync(join(code.folder, MAIN), `${source}fn (`);
  await code.status.filter({ hasText: /teller.* failed/ }).click();
  await code.pick("Doctor", "Run Doctor");
  await code.page.locator(".editor-instance .view-line", { hasText: "rustc" }).first().waitFor();
  writeFileSync(join(code.folder, MAIN), source);
  await code.ready();
  await code.command("Mímir: Restart Server");
  await code.status.locator(".codicon-sync").waitFor();
  await code.ready();
  await code.goTo(LIB, "post(&mut");
  await code.lens(/^3\scallers/).waitFor();
});
