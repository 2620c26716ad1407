/** Starts a server for each Cargo workspace that is in use, and routes files to them. */
import { dirname } from "node:path";
import * as vscode from "vscode";
import { reason, unlinked } from "../wording";
import type { Locator } from "./locate";
import { cargoRoot } from "./roots";
import { Session } from "./session";

const MISSING = "Mímir's server is not installed. “Mímir: Install Server” installs it.";

export class Sessions {
  /** Why there is no server to run, if there is none. */
  problem?: string;
  private server?: string;
  private work = Promise.resolve();
  private readonly byRoot = new Map<string, Session>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  constructor(
    private readonly locator: Locator,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  listen(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.window.onDidChangeVisibleTextEditors(() => this.inTurn(() => this.startNew())),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.restart()),
      vscode.workspace.onDidChangeConfiguration(async (event) => {
        if (event.affectsConfiguration("mimir.server")) await this.restart();
        else if (event.affectsConfiguration("mimir")) await Promise.all(this.all().map((each) => each.sendSettings()));
      }),
    );
  }

  all(): Session[] {
    return [...this.byRoot.values()];
  }

  /** The session that a file belongs to. For any other file, or none, it is the first. */
  find(uri = vscode.window.activeTextEditor?.document.uri): Session | undefined {
    return this.byRoot.get((uri && rootOf(uri)) ?? "") ?? this.all()[0];
  }

  require(uri?: vscode.Uri): Session {
    const session = this.find(uri);
    if (this.problem) throw new Error(this.problem);
    if (!session) throw new Error("Mímir is not running. Open a folder with a Cargo.toml, and a Rust file in it.");
    return session;
  }

  restart(): Promise<void> {
    return this.inTurn(async () => {
      await this.relaunch(() => this.locator.find());
      if (this.problem === MISSING) void this.offerInstall();
    });
  }

  install(): Promise<void> {
    return this.inTurn(() => this.relaunch(async () => (await this.locator.install()) && this.locator.find()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.all().map((session) => session.stop()));
  }

  private async relaunch(locate: () => Promise<string | undefined>): Promise<void> {
    await this.stop();
    this.server = this.problem = undefined;
    try {
      this.server = await locate();
      if (!this.server) this.problem = MISSING;
    } catch (error) {
      void this.report(reason(error));
    }
    for (const [root, session] of this.byRoot) {
      if (!vscode.workspace.getWorkspaceFolder(session.root)) this.byRoot.delete(root);
      else await this.start(session);
    }
    await this.startNew();
    this.changed.fire();
  }

  private async startNew(): Promise<void> {
    const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => cargoRoot(uri.fsPath, uri.fsPath));
    const files = vscode.window.visibleTextEditors.filter(({ document }) => document.languageId === "rust");
    for (const root of [...folders, ...files.map(({ document }) => rootOf(document.uri))]) {
      if (!root || this.byRoot.has(root)) continue;
      const session = new Session(vscode.Uri.file(root), this.log);
      this.byRoot.set(root, session);
      session.onStatus(() => this.changed.fire());
      await this.start(session);
    }
  }

  private async start(session: Session): Promise<void> {
    const folders = vscode.workspace.workspaceFolders ?? [];
    const alone = folders.length === 1 && folders[0]?.uri.fsPath === session.root.fsPath;
    if (this.server) await session.start(this.server, !alone);
  }

  private async offerInstall(): Promise<void> {
    const offer = "Mímir needs its server. Install it in a private Python environment? Its libraries come from PyPI.";
    if (await vscode.window.showInformationMessage(offer, "Install")) await this.install();
  }

  private async report(problem: string): Promise<void> {
    this.problem = problem;
    this.log.error(problem);
    const choice = await vscode.window.showErrorMessage(unlinked(problem), "Open Settings", "Show Log");
    if (choice === "Open Settings")
      await vscode.commands.executeCommand("workbench.action.openSettings", "mimir.server");
    if (choice === "Show Log") this.log.show();
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    this.work = this.work.then(step).catch((error: unknown) => this.log.error(reason(error)));
    return this.work;
  }
}

/** With no manifest at all the root is the folder, so that the server can say what is missing. */
function rootOf(file: vscode.Uri): string | undefined {
  const folder = file.scheme === "file" ? vscode.workspace.getWorkspaceFolder(file)?.uri.fsPath : undefined;
  return folder && (cargoRoot(folder, dirname(file.fsPath)) ?? folder);
}
