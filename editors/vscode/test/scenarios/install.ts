/** A new user, who has no server. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { manifest, scenario, writeFiles } from "../endToEnd/scenario";
import type { Workbench } from "../endToEnd/workbench";

const step = scenario("install", (folder) => {
  writeFiles(folder, { "Cargo.toml": manifest("small"), "src/lib.rs": "fn one() {}\npub fn two() { one() }\n" });
  return { wary: true, settings: { "mimir.server.path": "", "mimir.server.python": join(folder, "no-python") } };
});

function isRed(code: Workbench): Promise<boolean> {
  return code.status.evaluate((item) => item.classList.contains("error-kind"));
}

step("stays off until the workspace is trusted", async (code) => {
  await code.goTo("src/lib.rs", "one");
  await code.page.locator(".statusbar-item", { hasText: "Restricted Mode" }).click();
  const trust = code.page.getByRole("button", { name: /^Trust\b/ }).first();
  await trust.waitFor();
  assert.equal(await code.status.count(), 0);
  await trust.click();
  await code.status.waitFor();
  await code.page.locator(".monaco-modal-editor-block .codicon-close:visible").first().click();
});

step("says what Python it needs", async (code) => {
  await code.notification("needs its server").getByRole("button", { name: "Install" }).click();
  await code.notification(/needs Python 3.11 to 3.13.*Correct or clear it/).waitFor();
  assert.ok(await isRed(code));
});

step("installs the carried wheel, and is not red meanwhile", async (code, editor) => {
  // VS Code shows no fourth toast within 800 ms, and a test is that quick. The list has them all.
  await code.command("Notifications: Show Notifications");
  editor.configure({ "mimir.server.python": "" });
  await code.notification("needs its server").getByRole("button", { name: "Install" }).click();
  await code.notification(/Installing Mímir.*(fetching|unpacking)/).waitFor();
  const wasRed = await isRed(code);
  await code.ready();
  await code.lens(/^1\scaller/).waitFor();
  assert.ok(!wasRed);
});

step("the server answers during a reinstall, and after that is cancelled", async (code) => {
  await code.command("Notifications: Clear All Notifications");
  await code.command("Mímir: Install Server");
  const progress = code.notification("Installing Mímir");
  await progress.waitFor();
  await code.ask("src/lib.rs", "one", "Show Callers");
  await code.treeIs(/^one/, /^ two/);
  await progress.getByRole("button", { name: "Cancel" }).click();
  await code.ready();
  await code.ask("src/lib.rs", "two", "Show Callees");
  await code.treeIs(/^two/, /^ one/);
});
