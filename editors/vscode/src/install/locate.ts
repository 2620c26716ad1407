/** Finding the server: by setting, then on PATH, then in the private environment. */
import { homedir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import which from "which";
import { versionOf } from "../run";
import { reason, unlinked } from "../wording";
import { Environment } from "./environment";

export class Locator {
  private work?: Promise<string | undefined>;
  private readonly changed = new vscode.EventEmitter<void>();
  /** An install has begun or ended. */
  readonly onChange = this.changed.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get installing(): boolean {
    return this.work !== undefined;
  }

  /** The server's executable, or nothing if there is none yet. */
  async find(): Promise<string | undefined> {
    const configured = pathSetting("path");
    if (configured) {
      const found = await which(configured, { nothrow: true });
      if (!found) throw new Error(`mimir.server.path (${configured}) is not an executable file. Correct or clear it.`);
      return found;
    }
    // Other programs are called `mimir` too.
    for (const candidate of (await which("mimir", { all: true, nothrow: true })) ?? []) {
      if ((await versionOf(candidate))?.includes("mimir-ls")) return candidate;
      this.log.info(`Passing over ${candidate}: its --version does not name mimir-ls.`);
    }
    const environment = await this.environment();
    environment.tidy().catch((error: unknown) => this.log.warn("Replaced servers were not removed.", error));
    return (await environment.server()) ?? ((await environment.everInstalled()) ? this.update(environment) : undefined);
  }

  /** Installs the carried wheel. Gives nothing if the user cancels. */
  install(): Promise<string | undefined> {
    const options = { location: vscode.ProgressLocation.Notification, title: "Installing Mímir", cancellable: true };
    this.work ??= Promise.resolve(
      vscode.window.withProgress(options, (progress, token) => this.installWith(progress, token)),
    ).finally(() => {
      this.work = undefined;
      this.changed.fire();
    });
    this.changed.fire();
    return this.work;
  }

  /** Whoever agreed to the first install is not asked again for each update of the extension. */
  private async update(environment: Environment): Promise<string | undefined> {
    const earlier = await environment.anyServer();
    try {
      return (await this.install()) ?? earlier;
    } catch (error) {
      if (!earlier) throw error;
      void vscode.window.showWarningMessage(unlinked(`${reason(error)} The earlier server stays in use.`));
      return earlier;
    }
  }

  private async installWith(progress: vscode.Progress<{ message: string }>, token: vscode.CancellationToken) {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort());
    const onLine = (line: string) => {
      this.log.info(line);
      const fetching = /^(?:Collecting|Downloading) ([\w.-]+)/.exec(line)?.[1];
      if (fetching) progress.report({ message: `fetching ${fetching}` });
      if (line.startsWith("Trying ")) progress.report({ message: line.replace("Trying", "with") });
      if (line.startsWith("Installing collected")) progress.report({ message: "unpacking" });
    };
    try {
      return await (await this.environment()).install(pathSetting("python"), { signal: abort.signal, onLine });
    } catch (cause) {
      if (abort.signal.aborted) return undefined;
      throw new Error(`Mímir's server could not be installed. ${reason(cause)}`, { cause });
    }
  }

  private environment(): Promise<Environment> {
    return Environment.open(join(this.context.globalStorageUri.fsPath, "server"), this.context.asAbsolutePath("dist"));
  }
}

function pathSetting(name: "path" | "python"): string {
  return vscode.workspace
    .getConfiguration("mimir.server")
    .get(name, "")
    .replace(/^~(?=[/\\])/, () => homedir())
    .replace("${workspaceFolder}", () => vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? "");
}
