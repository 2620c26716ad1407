/** The call graph and the MIR, small and very large. */
import assert from "node:assert/strict";
import { manifest, scenario, writeFiles } from "../endToEnd/scenario";
import { eventually, type Workbench } from "../endToEnd/workbench";

const FILE = "src/lib.rs";
const LONG = "a_name_that_is_long_enough_to_make_the_box_wide";
const SOURCE = `pub mod crowd;
pub enum Light { Red = 4, Amber, Green = 9 }
pub fn wait(light: Light, hurry: bool) -> u32 {
    let seconds = base();
    match light { Light::Red => seconds, Light::Amber if hurry => 0, _ => 1 }
}
fn base() -> u32 { 30 }
pub fn caller_with_${LONG}() { middle_with_${LONG}() }
fn middle_with_${LONG}() { callee_with_${LONG}() }
fn callee_with_${LONG}() {}
`;

const step = scenario("pictures", (folder) => {
  const each = (line: (n: number) => string) => Array.from({ length: 2000 }, (_, n) => line(n)).join("\n");
  const table = `pub fn table(n: u32) -> u32 {\n match n {\n${each((n) => `${n} => ${n},`)}\n_ => 0 } }`;
  const crowd = `fn hub() {}\n${table}\n${each((n) => `pub fn caller_${n}() { hub() }`)}\n`;
  writeFiles(folder, { "Cargo.toml": manifest("small"), [FILE]: SOURCE, "src/crowd.rs": crowd });
  return {};
});

async function isWhollyVisible(code: Workbench): Promise<void> {
  const fits = (scene: Element) => {
    const [inner, outer] = [scene.getBoundingClientRect(), scene.parentElement?.getBoundingClientRect()];
    if (!outer) return false;
    return (
      inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom
    );
  };
  await eventually(async () => assert.ok(await code.picture.locator("#scene").evaluate(fits)));
}

async function editorHasFocus(code: Workbench): Promise<void> {
  await code.page.keyboard.press("End");
  await code.page.locator(`.monaco-editor.focused[data-uri$="${FILE}"]`).waitFor();
}

step("the call graph opens whole, and stays whole in a narrower window", async (code) => {
  await code.goTo(FILE, "fn middle_with");
  await code.ready();
  await code.command("Mímir: Show Call Graph");
  await code.box("callee_with").waitFor();
  await isWhollyVisible(code);
  await code.page.setViewportSize({ width: 1100, height: 1000 });
  await isWhollyVisible(code);
  await code.page.setViewportSize({ width: 1400, height: 1000 });
});

step("a picture neither takes the focus nor covers the code that it is of", async (code) => {
  await editorHasFocus(code);
  await code.command("View: Move Editor into Next Group");
  await code.command("Mímir: Show MIR");
  await code.box(/^bb0$/).waitFor();
  await editorHasFocus(code);
});

step("the MIR labels each branch, and says where a call's result goes", async (code) => {
  await code.command("View: Close All Editor Groups");
  await code.ask(FILE, "wait(", "Show MIR");
  await code.box(/^_\d+ \(seconds\) = call base$/).waitFor();
  const labels = await code.picture.locator("#scene .arrow text").allTextContents();
  assert.deepEqual(labels.sort(), ["Amber", "Green", "Red", "false", "true"]);
});

step("pictures come back after Reload Window, as they were", async (code) => {
  await code.ask(FILE, "fn callee_with", "Show Call Graph");
  await code.box("middle_with").locator(".handle.left").click();
  await code.box("caller_with").waitFor();
  await code.page.locator(".view-line", { hasText: "fn wait(" }).click();
  await Promise.all([code.page.waitForEvent("load"), code.command("Developer: Reload Window")]);
  await code.box("caller_with").waitFor();
  await editorHasFocus(code);
  await code.page.locator(".tab", { hasText: "MIR: wait" }).click();
  await code.box(/^bb0$/).waitFor();
  await code.command("View: Close All Editor Groups");
});

step("2,000 callers fold, and one can be picked", async (code) => {
  await code.goTo("src/crowd.rs", "hub()");
  await code.lens(/^2000\scallers/).waitFor();
  await code.command("Mímir: Show Call Graph");
  await code.box("1,988 more callers").click();
  await code.pick("caller_1777", "caller_1777");
  await code.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
  await code.box("caller_1777").waitFor();
  await isWhollyVisible(code);
  await code.command("View: Close All Editor Groups");
  await code.ask("src/crowd.rs", "hub()", "Show Callers");
  await code.row(/^caller_0/).waitFor();
});

step("among thousands of blocks, an arm is found by its value", async (code) => {
  await code.ask("src/crowd.rs", "table(", "Show MIR");
  await code.picture.locator("#note", { hasText: /^\d+ of [2-9],\d{3} blocks/ }).waitFor();
  await code.picture.locator('[data-id="after 0"] .box').dispatchEvent("click");
  await code.page.locator(".quick-input-title", { hasText: "Go to block" }).waitFor();
  await code.page.locator(".quick-input-box input").fill("1777 ·");
  await code.page.locator(".quick-input-list .label-description", { hasText: /^1777 ·/ }).click();
  await code.cursorAt("Ln 1781,");
  await code.picture.locator(".selected").waitFor();
});
