/** One sitting of a new user, on a copy of the example workspace. The tests share it, and run in order. */
import assert from "node:assert/strict";
import { appendFileSync, cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after, before, test } from "node:test";
import which from "which";
import { type CodeServer, launch } from "./endToEnd/codeServer";
import { eventually, Workbench } from "./endToEnd/workbench";

const LIB = "ledger/src/lib.rs";
const ACCOUNT = "ledger/src/account.rs";
const MAIN = "teller/src/main.rs";
const FINGERPRINT = /\b[0-9a-f]{16}\b/;

const home = realpathSync(mkdtempSync(join(tmpdir(), "mimir-")));
const folder = join(home, "mý bank $HOME");
const given = process.env.MIMIR_SERVER;
const settings = given ? { "mimir.server.path": given } : { "mimir.server.python": which.sync("python3") };
let editor: CodeServer;
let code: Workbench;
let broken = false;

before(async () => {
  cpSync("../../examples/bank", folder, { recursive: true, filter: (path) => basename(path) !== "target" });
  editor = await launch(home, folder, given ? settings : { "mimir.server.python": join(home, "no-python") });
  code = new Workbench(editor.page, folder);
});

after(async () => {
  await editor.close();
  rmSync(home, { recursive: true, maxRetries: 5 });
});

/** After one failure the others would each wait in vain, so they are skipped. */
function step(name: string, body: () => Promise<void>): void {
  test(name, async (t) => {
    if (broken) return t.skip("an earlier step failed");
    broken = true;
    try {
      await body();
      broken = false;
    } finally {
      const screenshots = process.env.MIMIR_SCREENSHOTS;
      if (screenshots) await code.page.screenshot({ path: join(screenshots, `${name.replace(/\W+/g, "-")}.png`) });
    }
  });
}

async function treeIs(...rows: RegExp[]): Promise<void> {
  await eventually(async () => {
    const tree = await code.tree();
    assert.equal(tree.length, rows.length, tree.join("\n"));
    for (const [index, row] of rows.entries()) assert.match(tree[index] ?? "", row, tree.join("\n"));
  });
}

async function ask(file: string, text: string, command: string): Promise<void> {
  await code.goTo(file, text);
  await code.command(`Mímir: ${command}`);
}

async function peekIs(...expected: RegExp[]): Promise<void> {
  const rows = code.page.locator(".reference-zone-widget .ref-tree .monaco-list-row[aria-label*=' on line ']");
  await eventually(async () => {
    const labels = await rows.evaluateAll((all) => all.map((row) => row.ariaLabel ?? ""));
    assert.equal(labels.length, expected.length, labels.join("\n"));
    for (const [index, row] of expected.entries()) assert.match(labels[index] ?? "", row);
  });
  await code.page.locator(".reference-zone-widget .codicon-close").click();
}

step("stays off until the workspace is trusted", async () => {
  await code.goTo(LIB, "post(&mut");
  await code.page.locator(".statusbar-item", { hasText: "Restricted Mode" }).click();
  const trust = code.page.getByRole("button", { name: /^Trust\b/ }).first();
  await trust.waitFor();
  assert.equal(await code.status.count(), 0);
  await trust.click();
  await code.status.waitFor();
  await code.page.locator(".monaco-modal-editor-block .codicon-close:visible").first().click();
});

step("says what Python it needs, then installs the carried wheel", async () => {
  if (!given) {
    const install = code.notification("needs its server").getByRole("button", { name: "Install" });
    await install.click();
    await code.notification(/needs Python 3.11 to 3.13.*Correct or clear it/).waitFor();
    editor.configure(settings);
    await install.click();
    await code.notification("Installing Mímir").waitFor();
  }
  await code.ready();
  await code.command("Notifications: Clear All Notifications");
});

step("a lens opens a peek", async () => {
  await code.goTo(LIB, "post(&mut");
  await code.clickLens("fn post(", /^2\scallers/);
  await peekIs(/post\(from, to, amount\)/, /post\("cash", to, amount\)/);
});

step("a dyn call leads to its impls", async () => {
  await code.goTo(LIB, "record(");
  await code.command("Peek Implementations");
  await peekIs(/record.* in journal.rs/, /record.* in journal.rs/);
});

step("a hover has the fingerprint that the MIR picture has, and a block highlights its source", async () => {
  await code.goTo(LIB, "post(&mut");
  await code.command("Show or Focus Hover");
  const hover = await code.page.locator(".monaco-hover:visible", { hasText: /[0-9a-f]{16}/ }).innerText();
  await code.page.keyboard.press("Escape");
  await code.command("Mímir: Show MIR");
  await code.picture.locator("#note", { hasText: FINGERPRINT.exec(hover)?.[0] ?? "no fingerprint" }).waitFor();
  assert.match((await code.box(/^bb0$/).locator(".aside").textContent()) ?? "", FINGERPRINT);
  await code.box("Account::credit").click();
  const line = readFileSync(join(folder, LIB), "utf8")
    .split("\n")
    .findIndex((text) => text.includes(".credit("));
  await code.page.locator(".active-line-number", { hasText: String(line + 1) }).waitFor();
  await code.page.locator(".view-overlays [class*=TextEditorDecorationType]").first().waitFor();
  await code.command("View: Close All Editor Groups");
});

step("the call graph expands, jumps and exports", async () => {
  await ask(LIB, "post(&mut", "Show Call Graph");
  await code.box("<Console as Journal>::record").waitFor();
  assert.equal(await code.picture.locator("#scene .arrow.dispatched").count(), 2);
  assert.deepEqual(await code.picture.locator(".frame text").allTextContents(), [
    "ledger",
    "account",
    "journal",
    "money",
  ]);
  await code.picture.getByRole("button", { name: "Fit" }).click();
  await code.box("Ledger::deposit").locator(".handle.left").click();
  await code.box(/^run$/).waitFor();
  await code.picture.getByRole("button", { name: "Fit" }).click();
  await code.box(/^run$/).locator(".box").click();
  await code.page.locator(`.monaco-editor[data-uri$="${MAIN}"]`).waitFor();

  await code.picture.getByRole("button", { name: "Export SVG" }).click();
  await code.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
  await eventually(() => {
    const svg = readFileSync(join(folder, "Calls-Ledger-post.svg"), "utf8");
    assert.match(svg, /^<svg .*fill="rgb.*>&lt;Console as Journal&gt;::record<\/text>/s);
  });
  await code.command("View: Close All Editor Groups");
});

step("the tree expands, and a save changes it and the lens", async () => {
  await ask("ledger/src/journal.rs", "println!", "Show Callers");
  await code.expand("Ledger::post");
  const top = [/^<Console as Journal>::record/, /^ Ledger::post \| dyn · lib.rs:\d+/];
  const callers = [/^ {2}Ledger::(deposit|transfer) \| static/, /^ {2}Ledger::(deposit|transfer) \| static/];
  await treeIs(...top, ...callers);

  await code.goTo(LIB, "fn post(");
  await code.page.keyboard.insertText('pub fn tip(&mut self) { self.post("é😀", "b", Money(1)); }');
  await code.page.keyboard.press("Enter");
  await code.page.keyboard.press("Control+s");
  await treeIs(...top, ...callers, /^ {2}Ledger::tip \| static/);
  await code.clickLens("fn post(", /^3\scallers/);
  await peekIs(/post/, /post/, /post\("é😀"/);
});

step("a field shows its writers", async () => {
  await ask(ACCOUNT, "balance: ", "Show Field Writers");
  const writer = /^ Account::(credit|debit) \| write/;
  await treeIs(/balance/, writer, writer, /^ Initialised by/, /^ Read by/);
});

step("a gate's finding is a problem, and opens into its path", async () => {
  await code.page.locator('[id="status.problems"]', { hasText: "1" }).waitFor();
  await code.command("Mímir: Check Gates");
  await code.row("balances change only by a posting").waitFor();
  await code.row("pay_bonus").first().waitFor();
  await code.row(/balance.*write/).click();
  await code.page.locator(`.monaco-editor[data-uri$="${ACCOUNT}"]`).waitFor();
});

step("each question about a function has its tree", async () => {
  await ask(MAIN, "fn main", "Show Path To…");
  await code.page.locator(".quick-input-title", { hasText: "Path from" }).waitFor();
  await code.page.locator(".quick-input-box input").fill("Ledger::post");
  await code.page.keyboard.press("Enter");
  await treeIs(/^main/, /^run \| static/, /^Ledger::(deposit|transfer) \| static/, /^Ledger::post \| static/);

  await ask(ACCOUNT, "freeze(", "Show Tests That Reach This");
  await code.expand("a_frozen_account_pays_nothing");
  await treeIs(/^a_frozen_account/, /^ Account::freeze \| static/);
  await ask(LIB, "deposit(", "Show Impact");
  await code.row(/^teller/).waitFor();
  await ask("ledger/src/journal.rs", "flush(&self", "Show Effects");
  await code.row(/^files/).waitFor();
  await ask(LIB, "deposit(", "Show Reach");
  await code.row(/^Ledger::post/).waitFor();
});

step("each question about the workspace has its tree", async () => {
  await code.command("Mímir: Find Dead Code");
  await code.row("Account::thaw").waitFor();
  assert.equal(await code.row("Ledger::post").count(), 0);
  await code.command("Mímir: Find Cycles");
  await code.page.locator(".sidebar .message", { hasText: "No function is recursive" }).waitFor();
  await code.command("Mímir: Find Clones");
  await code.page.locator(".sidebar .message", { hasText: "No two functions" }).waitFor();
  const body = `if n < 2 {
    n
  } else {
    twin_a(n - 1) * 3 + n.pow(2) / n.count_ones() - n.leading_zeros() % n.ilog2()
  }`;
  const twins = ["twin_a", "twin_b"].map((name) => `pub fn ${name}(n: u32) -> u32 { ${body} }\n`);
  appendFileSync(join(folder, "ledger/src/money.rs"), twins.join(""));
  await code.row(/^twin_b.*%/).waitFor();
  await code.command("Mímir: Find Cycles");
  await treeIs(/^twin_a/);
});

step("the tests lens runs those tests and no others", async () => {
  await code.goTo(ACCOUNT, "freeze(");
  await code.clickLens("fn freeze(", /^1\stest/);
  const terminal = code.page.locator(".xterm-rows", { hasText: /test\sresult/ });
  assert.match(await terminal.innerText(), /a_frozen_account_pays_nothing\s\.\.\.\sok.*1\spassed.*3\sfiltered/s);
  await code.command("View: Toggle Panel Visibility");
});

step("a build gives a size lens, which lists the instances", async () => {
  await code.command("Mímir: Find Bloat in a Release Build");
  await code.row(/^teller.*of code/).waitFor({ timeout: 120_000 });
  await code.goTo(MAIN, "main(");
  await code.clickLens("fn main(", /^1\sinstance\s·\s[\d.]+\sK?B/);
  await code.row(/B\s+teller::main$/).waitFor();
});

step("hundreds of callers fold, and one can be picked", async () => {
  const callers = Array.from({ length: 300 }, (_, n) => `pub fn caller_${n}() { hub() }\n`);
  writeFileSync(join(folder, "ledger/src/crowd.rs"), `fn hub() {}\n${callers.join("")}`);
  appendFileSync(join(folder, LIB), "pub mod crowd;\n");
  await code.goTo("ledger/src/crowd.rs", "hub()");
  await code.page.locator(".codelens-decoration a", { hasText: /^300\scallers/ }).waitFor();
  await code.command("Mímir: Show Call Graph");
  await code.box("288 more callers").click();
  await code.pick("caller_277", "caller_277");
  await code.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
  await code.box("caller_277").waitFor();
  await code.command("View: Close All Editor Groups");
});

step("a setting switches a lens off", async () => {
  await code.goTo(LIB, "post(&mut");
  const lenses = code.page.locator(".codelens-decoration a");
  await lenses.filter({ hasText: "reaches" }).first().waitFor();
  editor.configure({ ...settings, "mimir.lens.reach": false });
  await eventually(async () => {
    const titles = (await lenses.allTextContents()).join();
    assert.ok(titles.includes("caller") && !titles.includes("reaches"), titles);
  });
});

step("the status bar names a failing unit, and leads to the doctor and a restart", async () => {
  const source = readFileSync(join(folder, MAIN), "utf8");
  writeFileSync(join(folder, MAIN), `${source}fn (`);
  await code.status.filter({ hasText: /teller.* failed/ }).click();
  await code.pick("Doctor", "Run Doctor");
  await code.page.locator(".editor-instance .view-line", { hasText: "rustc" }).first().waitFor();
  writeFileSync(join(folder, MAIN), source);
  await code.ready();
  await code.command("Mímir: Restart Server");
  await code.status.locator(".codicon-sync").waitFor();
  await code.ready();
  await code.goTo(LIB, "post(&mut");
  await code.page
    .locator(".codelens-decoration a", { hasText: /^3\scallers/ })
    .first()
    .waitFor();
});
