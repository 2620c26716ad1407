/** Takes the pictures in docs/images. It runs only when it is asked for. */
import { commitAll, copyBank, LIB, MAIN, replaceIn, scenario } from "../endToEnd/scenario";
import type { Workbench } from "../endToEnd/workbench";

const step = scenario(
  "manual",
  (folder) => {
    copyBank(folder);
    commitAll(folder);
    return { settings: { "workbench.colorTheme": "Default Dark Modern", "breadcrumbs.enabled": false } };
  },
  { onRequest: true },
);

async function shoot(code: Workbench, name: string, height: number): Promise<void> {
  const [width, titleBar] = [1400, 35];
  await code.page.setViewportSize({ width, height });
  await code.page.mouse.move(width / 3, 0);
  await code.page.waitForTimeout(2000); // for the layout and the scroll bars to come to rest
  const clip = { x: 0, y: titleBar, width, height: height - titleBar };
  await code.page.screenshot({ path: `../../docs/images/${name}.png`, clip });
}

async function widenSideBar(code: Workbench): Promise<void> {
  const box = await code.page.locator(".part.sidebar").boundingBox();
  if (!box) throw new Error("There is no side bar.");
  await code.page.mouse.move(box.x + box.width, 400);
  await code.page.mouse.down();
  await code.page.mouse.move(480, 400);
  await code.page.mouse.up();
}

step("the pictures", async (code) => {
  await code.page.setViewportSize({ width: 1400, height: 620 });
  await code.goTo(LIB, "post(&mut");
  await code.ready();
  await code.command("View: Toggle Primary Side Bar Visibility");
  await code.command("Mímir: Show Call Graph");
  await code.box("Ledger::deposit").waitFor();
  await shoot(code, "call-graph", 620);
  await code.command("View: Close All Editor Groups");

  await code.ask(MAIN, "open_journal() ->", "Show MIR");
  await code.box("var_os").waitFor();
  await shoot(code, "mir", 1000);
  await code.command("View: Close All Editor Groups");
});

step("the callers", async (code) => {
  await code.page.setViewportSize({ width: 1400, height: 560 });
  await code.ask("ledger/src/journal.rs", "println!", "Show Callers");
  await code.expand("Ledger::post");
  await code.expand("Ledger::transfer");
  await widenSideBar(code);
  await code.row("Ledger::post").click();
  await shoot(code, "callers", 560);
});

step("the changes", async (code) => {
  await code.page.setViewportSize({ width: 1400, height: 720 });
  replaceIn(
    code.folder,
    LIB,
    'self.post("cash", to, amount);',
    "self.account(to).frozen = false;\n        self.account(to).credit(amount);",
  );
  await code.ask(LIB, "deposit(", "Show Changes");
  await code.page.locator(".pane-header", { hasText: "Callers" }).click({ position: { x: 10, y: 10 } });
  await code.row(/^Account::credit.*new call/).click();
  await code.command("Mímir: Run Affected Tests");
  await code.notification("3 tests ran").waitFor();
  await code.command("Notifications: Clear All Notifications");
  await code.command("Test Results: Focus on Test Results View");
  await code.goTo(LIB, "deposit(");
  await shoot(code, "changes", 720);
});
