/** Running the tests that reach a function. */
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { manifest, scenario, writeFiles } from "../endToEnd/scenario";
import { eventually, type Workbench } from "../endToEnd/workbench";

const FILE = "src/lib.rs";
const SOURCE = `pub fn mixed() {}
pub fn skipped() {}
pub fn slow() {}
pub fn wrong() {}
pub trait Shape { fn area(&self); }
pub struct Round;
pub struct Square;
impl Shape for Round {
    fn area(&self) { measure() }
}
impl Shape for Square { fn area(&self) {} }
fn measure() {}
#[cfg(test)]
mod tests {
    use super::*;
    fn area_of(shape: &dyn Shape) { shape.area() }
    #[test] fn passes() { mixed() }
    #[test] fn fails() { mixed(); wrong(); assert_eq!(1 + 1, 3) }
    #[test] #[ignore = "far too slow"] fn sleeps() { mixed(); skipped() }
    #[test] fn unrelated() { panic!() }
    #[test] fn round() { Round.area() }
    #[test] fn square() { area_of(&Square) }
    #[test] fn waits() {
        slow();
        std::fs::write("started", std::process::id().to_string()).unwrap();
        while !std::path::Path::new("go").exists() { std::thread::sleep(std::time::Duration::from_millis(20)) }
        std::fs::remove_file("go").unwrap();
        std::fs::remove_file("started").unwrap();
    }
}
`;

const step = scenario("tests", (folder) => {
  writeFiles(folder, { "Cargo.toml": manifest("small"), [FILE]: SOURCE });
  return { settings: { "mimir.lens.tests": true } };
});

async function runTestsOf(code: Workbench, name: string): Promise<void> {
  await code.goTo(FILE, `fn ${name}(`);
  await code.clickLens(`fn ${name}(`, /^\d\stest/);
}

async function started(code: Workbench): Promise<number> {
  const pid = () => Number(readFileSync(join(code.folder, "started"), "utf8"));
  await eventually(() => assert.ok(pid()));
  return pid();
}

step("a run says what passed, failed and was ignored, and runs no other test", async (code) => {
  await runTestsOf(code, "mixed");
  await code.notification("Tests that reach mixed: 2 tests ran: 1 passed, 1 failed. 1 test is ignored.").waitFor();
  await code.command("Test Results: Focus on Test Results View");
  await code.page.locator(".panel .monaco-list-row", { hasText: "tests::fails" }).first().waitFor();
});

step("the Test Explorer gets no second tree", async (code) => {
  await code.command("Testing: Focus on Test Explorer View");
  await code.page.locator(".sidebar .welcome-view-content:visible").first().waitFor();
  assert.equal(await code.page.locator(".test-explorer .monaco-list-row").count(), 0);
});

step("ignored tests are not said to have passed, and can be run", async (code) => {
  await code.command("Notifications: Clear All Notifications");
  await runTestsOf(code, "skipped");
  const report = code.notification("No test ran. 1 test is ignored.");
  await report.getByRole("button", { name: "Run the Ignored" }).click();
  await code.notification("Tests that reach skipped: 1 test ran: 1 passed, 0 failed.").waitFor();
});

step("the possible tests are offered", async (code) => {
  await code.ask(FILE, "measure() {}", "Run Tests That Reach This");
  await code.notification("measure: 1 test ran").getByRole("button", { name: "Include 1 Possible Test" }).click();
  await code.notification("measure: 2 tests ran: 2 passed").waitFor();
});

step("a run that starts during another reports on itself", async (code) => {
  await code.command("Notifications: Clear All Notifications");
  await runTestsOf(code, "slow");
  await started(code);
  await runTestsOf(code, "wrong");
  writeFiles(code.folder, { go: "" });
  await code.notification("slow: 1 test ran: 1 passed, 0 failed.").waitFor();
  await code.notification("wrong: 1 test ran: 0 passed, 1 failed.").waitFor();
});

step("stopping a run ends the test's process", async (code) => {
  await runTestsOf(code, "slow");
  const status = `/proc/${await started(code)}/status`;
  await code.command("Test: Cancel Test Run");
  await code.notification("slow: The run was stopped. No test ran.").waitFor();
  await eventually(() => assert.ok(!existsSync(status) || readFileSync(status, "utf8").includes("zombie")));
});
