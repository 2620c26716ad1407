import { versionOf } from "./run";

/** The versions that pyproject.toml allows, newest first. */
export const VERSIONS = ["3.13", "3.12", "3.11"];

export interface Python {
  program: string;
  args: string[];
}

/** The Python of the setting if there is one, or else the newest suitable one on PATH. */
export async function findPython(setting: string): Promise<Python> {
  const unsuitable = new Set<string>();
  for (const python of setting ? [{ program: setting, args: [] }] : candidates()) {
    const version = /^Python (\d+\.\d+)/m.exec((await versionOf(python.program, python.args)) ?? "")?.[1];
    if (version && VERSIONS.includes(version)) return python;
    if (version) unsuitable.add(version);
  }
  const need = "Mímir needs Python 3.11 to 3.13";
  const found = unsuitable.size ? `Python ${[...unsuitable].join(" and ")}` : undefined;
  throw new Error(
    setting
      ? `${need}, but mimir.server.python (${setting}) is ${found ?? "not a Python that runs"}. Correct or clear it.`
      : `${need}, but PATH has ${found ? `only ${found}` : "no Python"}. ` +
          "Install one (for example with `uv python install 3.13`), or name one in mimir.server.python.",
  );
}

function candidates(): Python[] {
  const versioned = VERSIONS.map((version) =>
    process.platform === "win32" ? { program: "py", args: [`-${version}`] } : { program: `python${version}`, args: [] },
  );
  return [...versioned, { program: "python3", args: [] }, { program: "python", args: [] }];
}
