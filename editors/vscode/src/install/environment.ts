/**
 * The private Python environments that hold the carried wheel.
 *
 * Each attempt gets a folder of its own, named after the wheel's hash and marked once its server has run. So a server
 * in use is never touched by an install, whether that succeeds, fails, is cancelled or happens in another window.
 */
import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { run, type Running } from "../run";
import { reason } from "../wording";
import { executable, installers } from "./python";

const MARK = "installed";
const ATTEMPT = /^[0-9a-f]{8}-/;
const DAY = 24 * 60 * 60 * 1000;

export class Environment {
  private constructor(
    private readonly storage: string,
    private readonly wheel: string,
    private readonly prefix: string,
  ) {}

  static async open(storage: string, wheels: string): Promise<Environment> {
    const name = (await readdir(wheels)).find((file) => file.endsWith(".whl"));
    if (!name) throw new Error("This build of the extension carries no server. Build it with `npm run package`.");
    const wheel = join(wheels, name);
    const hash = createHash("sha256").update(await readFile(wheel));
    await mkdir(storage, { recursive: true });
    return new Environment(storage, wheel, `${hash.digest("hex").slice(0, 8)}-`);
  }

  /** The server that was last installed from the carried wheel. */
  async server(): Promise<string | undefined> {
    return this.newestServer(this.prefix);
  }

  /** The server that was last installed by any version of the extension. */
  async anyServer(): Promise<string | undefined> {
    return this.newestServer("");
  }

  async everInstalled(): Promise<boolean> {
    return (await this.installed("")).length > 0;
  }

  /** `python` is the user's choice, or empty. */
  async install(python: string, given: Running): Promise<string> {
    const running = { ...given, cwd: this.storage };
    const failures: string[] = [];
    try {
      for await (const installer of installers(python, this.storage, running)) {
        running.onLine?.(`Trying ${installer.name}`, "stdout");
        const folder = await mkdtemp(join(this.storage, this.prefix));
        try {
          await installer.install(folder, this.wheel, running);
          await run(executable(folder, "mimir"), ["--version"], running);
          await writeFile(join(folder, MARK), "");
          return executable(folder, "mimir");
        } catch (error) {
          await remove(folder);
          running.signal.throwIfAborted();
          failures.push(`With ${installer.name}: ${reason(error).replace(/\.?$/, ".")}`);
        }
      }
    } catch (error) {
      failures.push(reason(error));
    }
    throw new Error(failures.join(" "));
  }

  /** Removes what the current server replaced, a day later, since another window may run it for a while. */
  async tidy(): Promise<void> {
    const [current] = await this.installed(this.prefix);
    const isOld = (name: string) => Date.now() - statSync(join(this.storage, name)).mtimeMs > DAY;
    if (!current || !isOld(join(current, MARK))) return;
    const others = (await readdir(this.storage)).filter((name) => ATTEMPT.test(name) && name !== current);
    await Promise.allSettled(others.filter(isOld).map((name) => remove(join(this.storage, name))));
  }

  /** An environment stops working when its Python is removed. */
  private async newestServer(prefix: string): Promise<string | undefined> {
    const folders = (await this.installed(prefix)).map((name) => join(this.storage, name));
    const folder = folders.find((each) => existsSync(executable(each, "python")));
    return folder && executable(folder, "mimir");
  }

  /** Newest first. */
  private async installed(prefix: string): Promise<string[]> {
    const mark = (name: string) => join(this.storage, name, MARK);
    const names = (await readdir(this.storage)).filter((name) => name.startsWith(prefix) && existsSync(mark(name)));
    return names.sort((a, b) => statSync(mark(b)).mtimeMs - statSync(mark(a)).mtimeMs);
  }
}

function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 });
}
