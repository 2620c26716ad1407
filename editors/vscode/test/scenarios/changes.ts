/** The Changes view, on the example workspace in a git repository. */
import { commitAll, copyBank, LIB, replaceIn, scenario } from "../endToEnd/scenario";

const step = scenario("changes", (folder) => {
  copyBank(folder);
  commitAll(folder);
  return {};
});

step("lists a changed function with its calls, writes and effects", async (code) => {
  await code.ask(LIB, "deposit(", "Show Changes");
  await code.message(/No function differs from HEAD \([0-9a-f]{7}\)\.$/).waitFor();
  const body =
    'std::env::var_os("AUDIT");\n        self.account(to).frozen = false;\n        self.account(to).credit(amount);';
  replaceIn(code.folder, LIB, 'self.post("cash", to, amount);', body);
  await code.row(/^Ledger::deposit.*changed/).waitFor();
  await code.row(/^Account::credit.*new call/).waitFor();
  await code.row(/^Ledger::post.*no longer called/).waitFor();
  await code.row(/frozen.*new write/).waitFor();
  await code
    .row(/^environment.*new effect/)
    .first()
    .waitFor();
  await code.row(/^Account::credit.*new call/).click();
  await code.cursorAt("Ln 43,");
});

step("its button runs the affected tests", async (code) => {
  await code.row(/^Tests that reach the changes/).hover();
  await code.page.getByRole("button", { name: "Run Affected Tests" }).click();
  await code.notification("Tests that reach the changes: 3 tests ran: 3 passed, 0 failed.").waitFor();
});

step("a name that is no commit is refused", async (code) => {
  await code.command("Mímir: Show Changes Since…");
  await code.answer("Changes since", "nowhere");
  await code.message("`nowhere` is not a commit").waitFor();
});
