/** The ways to make a Python environment and put a wheel in it, best first. */
import { join } from "node:path";
import { run, type Running, versionOf } from "../run";
import { findUv } from "./uv";

/** The versions that pyproject.toml allows, newest first. */
export const VERSIONS = ["3.13", "3.12", "3.11"];
/** Each of these costs a download, so the one with wheels for the most platforms comes first. */
const UV_VERSIONS = ["3.12", "3.13", "3.11"];

export interface Installer {
  name: string;
  install(folder: string, wheel: string, running: Running): Promise<void>;
}

interface Python {
  program: string;
  args: string[];
}

/**
 * The Python of the setting, if there is one. Otherwise each suitable Python on PATH, and then those that uv can
 * fetch. Which of them has a wheel of every library depends on the platform, so the caller tries them in turn.
 */
export async function* installers(setting: string, storage: string, running: Running): AsyncGenerator<Installer> {
  if (setting) {
    yield withPip({ program: setting, args: [] }, await requireSuitable(setting), "--prefer-binary");
    return;
  }
  const tried = new Set<string>();
  for (const python of candidates()) {
    const version = await pythonVersion(python);
    if (!version || !VERSIONS.includes(version) || tried.has(version)) continue;
    tried.add(version);
    yield withPip(python, version, "--only-binary=:all:");
  }
  const uv = await findUv(storage, running);
  yield* UV_VERSIONS.map((version) => withUv(uv, version));
}

export function executable(environment: string, name: string): string {
  return process.platform === "win32" ? join(environment, "Scripts", `${name}.exe`) : join(environment, "bin", name);
}

function withPip({ program, args }: Python, version: string, wheels: string): Installer {
  return {
    name: `Python ${version}`,
    async install(folder, wheel, running) {
      await run(program, [...args, "-I", "-m", "venv", folder], running).catch((cause: unknown) => {
        throw new Error("It could not make a virtual environment. On Debian, install python3-venv.", { cause });
      });
      const pip = ["-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-input", "--no-compile"];
      await run(executable(folder, "python"), [...pip, wheels, wheel], running);
    },
  };
}

function withUv(uv: string, version: string): Installer {
  return {
    name: `Python ${version} through uv`,
    async install(folder, wheel, running) {
      await run(uv, ["venv", "--no-project", "--python", version, folder], running);
      await run(uv, ["pip", "install", "--python", folder, "--only-binary=:all:", wheel], running);
    },
  };
}

async function requireSuitable(setting: string): Promise<string> {
  const version = await pythonVersion({ program: setting, args: [] });
  if (version && VERSIONS.includes(version)) return version;
  const found = version ? `Python ${version}` : "not a Python that runs";
  throw new Error(
    `Mímir needs Python 3.11 to 3.13, but mimir.server.python (${setting}) is ${found}. Correct or clear it.`,
  );
}

async function pythonVersion({ program, args }: Python): Promise<string | undefined> {
  return /^Python (\d+\.\d+)/m.exec((await versionOf(program, args)) ?? "")?.[1];
}

function candidates(): Python[] {
  const versioned = VERSIONS.map((version) =>
    process.platform === "win32" ? { program: "py", args: [`-${version}`] } : { program: `python${version}`, args: [] },
  );
  return [...versioned, { program: "python3", args: [] }, { program: "python", args: [] }];
}
