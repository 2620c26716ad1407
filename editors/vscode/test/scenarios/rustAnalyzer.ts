/** Both servers in one window. rust-analyzer's own extension is in no package registry, so a small client stands in. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { copyBank, LIB, scenario, writeFiles } from "../endToEnd/scenario";
import { eventually } from "../endToEnd/workbench";

const step = scenario("rust-analyzer", (folder) => {
  copyBank(folder);
  return { extensions: [packageClient(join(folder, "../client"))] };
});

function packageClient(folder: string): string {
  const identity = {
    name: "rust-analyzer-client",
    publisher: "test",
    version: "0.0.1",
    engines: { vscode: "^1.91.0" },
  };
  const code = { main: "client.js", activationEvents: ["onLanguage:rust"], files: ["client.js"] };
  writeFiles(folder, { "package.json": JSON.stringify({ ...identity, ...code }) });
  const entryPoints = ["test/endToEnd/rustAnalyzerClient.ts"];
  buildSync({ entryPoints, outfile: join(folder, code.main), bundle: true, platform: "node", external: ["vscode"] });
  const options = ["--no-dependencies", "--allow-missing-repository", "--skip-license", "--out", "client.vsix"];
  execFileSync(resolve("node_modules/.bin/vsce"), ["package", ...options], { cwd: folder, stdio: "pipe" });
  return join(folder, "client.vsix");
}

step("both hovers are in view, rust-analyzer's first", async (code) => {
  await code.goTo(LIB, "post(from");
  await code.ready();
  await code.page.locator(".statusbar-item", { hasText: "rust-analyzer ready" }).waitFor();
  // VS Code favours the server that started last.
  await code.command("Mímir: Restart Server");
  await code.status.locator(".codicon-sync").waitFor();
  await code.ready();
  const hover = code.page.locator(".monaco-hover:visible");
  const parts = [hover.getByText(/fn\spost/).first(), hover.getByText("2 callers")];
  await eventually(async () => {
    await code.page.keyboard.press("Escape");
    await code.command("Show or Focus Hover");
    for (const part of parts) await part.waitFor({ timeout: 10_000 });
  });
  await eventually(async () => {
    const [whole, theirs, ours] = await Promise.all([hover, ...parts].map((part) => part.boundingBox()));
    assert.ok(whole && theirs && ours);
    assert.ok(theirs.y < ours.y, "the signature comes first");
    assert.ok(ours.y + ours.height <= whole.y + whole.height, "neither needs scrolling");
  });
});

step("Go to Implementations shows each target once", async (code) => {
  await code.page.keyboard.press("Escape");
  await code.goTo(LIB, "record(");
  await code.command("Peek Implementations");
  await code.peekIs(/record.* in journal.rs/, /record.* in journal.rs/);
});

step("the call hierarchy is rust-analyzer's", async (code) => {
  await code.goTo(LIB, "post(&mut");
  await code.command("Peek Call Hierarchy");
  // Only rust-analyzer gives a signature as an item's detail.
  await code.page.locator(".call-hierarchy .monaco-list-row", { hasText: /pub fn deposit\(/ }).waitFor();
  await code.page.keyboard.press("Escape");
});

step("its Run lens runs a test", async (code) => {
  await code.goTo("ledger/tests/transfers.rs", "fn amounts_print");
  await code.clickLens("fn amounts_print", /Run\sTest/);
  await code.page.locator(".xterm-rows", { hasText: /test\sresult:\sok\.\s1\spassed/ }).waitFor();
});
