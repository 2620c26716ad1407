/** A scenario is one sitting in a fresh VS Code, on a workspace of its own. Its steps share both, and run in order. */
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { after, before, suite, test } from "node:test";
import which from "which";
import { type CodeServer, type Launch, launch } from "./codeServer";
import { Workbench } from "./workbench";

export const LIB = "ledger/src/lib.rs";
export const ACCOUNT = "ledger/src/account.rs";
export const MAIN = "teller/src/main.rs";

type Prepare = (folder: string) => Partial<Launch>;
type Step = (code: Workbench, editor: CodeServer) => Promise<void>;

const scenarios = new Map<string, { prepare: Prepare; steps: [string, Step][]; onRequest: boolean }>();

/** `prepare` fills the workspace's folder. The result adds a step. */
export function scenario(
  name: string,
  prepare: Prepare,
  { onRequest = false } = {},
): (name: string, body: Step) => void {
  const steps: [string, Step][] = [];
  scenarios.set(name, { prepare, steps, onRequest });
  return (...step) => steps.push(step);
}

export function runScenarios(names: string[]): void {
  const usual = [...scenarios].flatMap(([name, { onRequest }]) => (onRequest ? [] : [name]));
  for (const name of names.length ? names : usual) {
    const chosen = scenarios.get(name);
    if (!chosen)
      throw new Error(`There is no scenario called ${name}. Choose from ${[...scenarios.keys()].join(", ")}.`);
    suite(name, () => play(name, chosen.prepare, chosen.steps));
  }
}

export function copyBank(folder: string): Partial<Launch> {
  cpSync("../../examples/bank", folder, { recursive: true, filter: (path) => basename(path) !== "target" });
  return {};
}

export function commitAll(folder: string): void {
  const git = (...args: string[]) => execFileSync("git", args, { cwd: folder, stdio: "pipe" });
  git("init");
  git("add", ".");
  git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--no-gpg-sign", "--message", "Start");
}

export function manifest(name: string, more = ""): string {
  return `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;
}

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** Changes a file on disk, as a formatter or `git checkout` would. */
export function replaceIn(folder: string, file: string, old: string | RegExp, text: string): void {
  writeFiles(folder, { [file]: readFileSync(join(folder, file), "utf8").replace(old, text) });
}

function play(title: string, prepare: Prepare, steps: [string, Step][]): void {
  let home: string;
  let editor: CodeServer;
  let code: Workbench;
  let broken = false;
  before(async () => {
    home = realpathSync(mkdtempSync(join(tmpdir(), "mimir-")));
    const folder = join(home, "mý bank $HOME");
    const prepared = prepare(folder);
    const settings = { "mimir.server.path": process.env.MIMIR_SERVER ?? which.sync("mimir"), ...prepared.settings };
    editor = await launch(home, { opened: folder, ...prepared, settings });
    code = new Workbench(editor.page, folder);
  });
  after(async () => {
    await editor.close();
    rmSync(home, { recursive: true, maxRetries: 5 });
  });
  for (const [name, body] of steps) {
    test(name, async (t) => {
      // After one failure the others would mostly wait in vain.
      if (broken && !process.env.MIMIR_KEEP_GOING) return t.skip("an earlier step failed");
      broken = true;
      try {
        await body(code, editor);
        broken = false;
      } finally {
        const [folder, file] = [process.env.MIMIR_SCREENSHOTS, `${title} ${name}`.replace(/\W+/g, "-")];
        if (folder) await code.page.screenshot({ path: join(folder, `${file}.png`) });
      }
    });
  }
}
