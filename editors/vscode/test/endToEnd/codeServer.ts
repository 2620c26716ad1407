/** A real VS Code with the packaged extension: code-server in folders of its own, shown by Chromium. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Page } from "playwright-core";
import which from "which";

export const PATIENCE = Number(process.env.MIMIR_PATIENCE ?? 180) * 1000;

const QUIET = {
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "editor.quickSuggestions": { other: false },
  "editor.autoClosingBrackets": "never",
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "terminal.integrated.gpuAcceleration": "off",
};

export interface CodeServer {
  page: Page;
  /** Replaces the user's settings. */
  configure(settings: object): void;
  close(): Promise<void>;
}

export interface Launch {
  /** A folder, or a `.code-workspace` file. */
  opened: string;
  settings: object;
  /** Whether to ask before trusting the workspace, as a new user's VS Code does. */
  wary?: boolean;
  /** More `.vsix` files to install. */
  extensions?: string[];
}

export async function launch(home: string, { opened, settings, wary, extensions = [] }: Launch): Promise<CodeServer> {
  const program = process.env.CODE_SERVER ?? which.sync("code-server");
  const configure = (chosen: object) => {
    // code-server takes some settings only from the one file, and some only from the other.
    for (const scope of ["User", "Machine"]) {
      mkdirSync(join(home, "data", scope), { recursive: true });
      writeFileSync(join(home, "data", scope, "settings.json"), JSON.stringify({ ...QUIET, ...chosen }));
    }
  };
  configure(settings);
  const env = {
    ...process.env,
    // code-server needs its own Node.js, which lies beside it.
    PATH: [dirname(program), ...pathWithoutServer()].join(delimiter),
    CARGO_TARGET_DIR: undefined,
    EXTENSIONS_GALLERY: "{}",
    XDG_CACHE_HOME: join(home, "cache"),
    XDG_DATA_HOME: join(home, "share"),
  };
  const own = ["data", "extensions", "config.yaml"].map((name) => join(home, name)) as [string, string, string];
  const folders = ["--user-data-dir", own[0], "--extensions-dir", own[1], "--config", own[2]];
  const packages = [process.env.MIMIR_VSIX ?? "mimir.vsix", ...extensions];
  execFileSync(program, [...folders, ...packages.flatMap((file) => ["--install-extension", file])], { env });

  const local = ["--bind-addr", "127.0.0.1:0", "--auth", "none"];
  const offline = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const trust = wary ? [] : ["--disable-workspace-trust"];
  const server = spawn(program, [...folders, ...local, ...offline, ...trust], { env, detached: true });
  const stop = () => {
    if (server.pid && server.exitCode === null && server.signalCode === null) process.kill(-server.pid, "SIGKILL");
  };
  process.once("exit", stop);
  server.stderr.resume();
  const address = await new Promise<string>((resolve, reject) => {
    server.once("exit", () => reject(new Error("code-server ended before it listened")));
    createInterface({ input: server.stdout }).on("line", (line) => {
      const found = /listening on (http:\/\/127\S+)/.exec(line)?.[1];
      if (found) resolve(found);
    });
  });

  const browser = await chromium.launch({
    executablePath: which.sync("chromium"),
    args: ["--disable-gpu", "--disable-quic"],
  });
  const page = await browser.newPage({ viewport: { width: 1400, height: 1000 }, reducedMotion: "reduce" });
  page.setDefaultTimeout(PATIENCE);
  const kind = opened.endsWith(".code-workspace") ? "workspace" : "folder";
  await page.goto(`${address}?${kind}=${encodeURIComponent(opened)}`);
  const close = async () => {
    await browser.close();
    const ended = once(server, "exit");
    stop();
    process.off("exit", stop);
    await ended;
  };
  return { page, configure, close };
}

/** A new user has no `mimir` on PATH. */
function pathWithoutServer(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter((folder) => !existsSync(join(folder, "mimir")));
}
