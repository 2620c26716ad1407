/**
 * The private Python environment that holds the carried wheel.
 *
 * Each attempt gets a folder of its own, named after the wheel's hash and marked when it is whole, so neither an
 * interrupted install nor two windows installing at once can leave a broken server behind.
 */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Python } from "./python";
import { run } from "./run";

const MARK = "installed";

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

  /** The installed server, unless it is from another wheel or its Python has since been removed. */
  async server(): Promise<string | undefined> {
    const folder = (await this.installed()).find(
      (name) => name.startsWith(this.prefix) && existsSync(executable(join(this.storage, name), "python")),
    );
    return folder && executable(join(this.storage, folder), "mimir");
  }

  async everInstalled(): Promise<boolean> {
    return (await this.installed()).length > 0;
  }

  async install(python: Python, signal: AbortSignal, onLine: (line: string) => void): Promise<string> {
    const replaced = await this.installed();
    const folder = await mkdtemp(join(this.storage, this.prefix));
    try {
      await run(python.program, [...python.args, "-I", "-m", "venv", folder], signal, onLine).catch(
        (cause: unknown) => {
          const fix = "On Debian and Ubuntu, install python3-venv.";
          throw new Error(`${python.program} could not make a virtual environment. ${fix}`, { cause });
        },
      );
      const pip = ["-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-input", "--no-compile"];
      await run(executable(folder, "python"), [...pip, "--prefer-binary", this.wheel], signal, onLine);
      await writeFile(join(folder, MARK), "");
    } catch (error) {
      await remove(folder);
      throw error;
    }
    // Another window may still run one of these, and Windows then refuses. The next install tries again.
    await Promise.allSettled(replaced.map((name) => remove(join(this.storage, name))));
    return executable(folder, "mimir");
  }

  private async installed(): Promise<string[]> {
    return (await readdir(this.storage)).filter((name) => existsSync(join(this.storage, name, MARK)));
  }
}

function executable(folder: string, name: string): string {
  return process.platform === "win32" ? join(folder, "Scripts", `${name}.exe`) : join(folder, "bin", name);
}

function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 });
}
