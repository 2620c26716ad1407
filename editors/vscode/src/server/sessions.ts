/** Runs one server for each Cargo workspace that is in use, and says which one a file or a command belongs to. */
import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import type { Locator } from "../install/locate";
import { reason, unlinked } from "../wording";
import { cargoRoot, contains } from "./roots";
import { Session } from "./session";

export const MISSING = "Mímir's server is not installed. “Mímir: Install Server” installs it.";
const NO_WORKSPACE = "No Cargo workspace is open. Open a folder with a Cargo.toml, and a Rust file in it.";
const NOT_SEARCHED = "**/{target,node_modules,vendor,.*}/**";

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

  get installing(): boolean {
    return this.locator.installing;
  }

  listen(): vscode.Disposable {
    const manifests = vscode.workspace.createFileSystemWatcher("**/Cargo.toml");
    const review = () => this.inTurn(() => this.review());
    return vscode.Disposable.from(
      manifests,
      ...[manifests.onDidCreate, manifests.onDidChange, manifests.onDidDelete].map((event) => event(review)),
      vscode.window.onDidChangeVisibleTextEditors(review),
      vscode.workspace.onDidChangeWorkspaceFolders(review),
      this.locator.onChange(() => this.changed.fire()),
      vscode.workspace.onDidChangeConfiguration(async (event) => {
        if (event.affectsConfiguration("mimir.server")) await this.restart();
        else if (event.affectsConfiguration("mimir")) await Promise.all(this.all().map((each) => each.sendSettings()));
      }),
    );
  }

  all(): Session[] {
    return [...this.byRoot.values()];
  }

  /** The session of the active file's workspace, if that is running. */
  active(): Session | undefined {
    return this.byRoot.get(activeRoot() ?? "");
  }

  /** The session of a file. For a file of no open workspace, such as a library's, it is as `choose` says. */
  async of(file: vscode.Uri): Promise<Session> {
    const root = rootOf(file);
    return root ? this.at(root) : this.choose();
  }

  /** The session of the active file. Without one, the user picks among the window's workspaces. */
  async choose(): Promise<Session> {
    return this.at(activeRoot() ?? (await this.pickRoot()));
  }

  /** The session of a workspace's root, started if need be. */
  async at(root: string): Promise<Session> {
    if (!this.byRoot.has(root)) await this.inTurn(() => this.open(root));
    const session = this.byRoot.get(root);
    if (!session) throw new Error(`The workspace ${root} is no longer open.`);
    return session;
  }

  /** What to call a workspace, if there is another that it could be taken for. */
  nameOf({ root }: Session): string | undefined {
    return this.byRoot.size > 1 ? nameAmong(root.fsPath, [...this.byRoot.keys()]) : undefined;
  }

  restart(): Promise<void> {
    return this.inTurn(async () => {
      this.problem = undefined;
      try {
        this.server = await this.locator.find();
        if (!this.server) void this.offerInstall();
      } catch (error) {
        this.server = undefined;
        void this.report((this.problem = reason(error)));
      }
      for (const session of this.all()) await this.start(session);
      await this.review();
    });
  }

  /** The running server goes on until the new one is whole, and stays if that never happens. */
  async install(): Promise<void> {
    try {
      if (await this.locator.install()) await this.restart();
    } catch (error) {
      if (!this.server) this.problem = reason(error);
      this.changed.fire();
      void this.report(reason(error));
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.all().map((session) => session.stop()));
  }

  /** Closes the workspaces that have left the window, and opens those of its folders and visible Rust files. */
  private async review(): Promise<void> {
    for (const [root, session] of this.byRoot) {
      if (folderOf(root) && cargoRoot(root) === root) continue;
      this.byRoot.delete(root);
      await session.close();
    }
    const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => cargoRoot(uri.fsPath));
    const files = vscode.window.visibleTextEditors.filter(({ document }) => document.languageId === "rust");
    for (const root of [...folders, ...files.map(({ document }) => rootOf(document.uri))]) {
      if (root) await this.open(root);
    }
    this.changed.fire();
  }

  private async open(root: string): Promise<void> {
    if (this.byRoot.has(root) || !folderOf(root)) return;
    const session = new Session(vscode.Uri.file(root), () => folderOf(root), this.log);
    this.byRoot.set(root, session);
    session.onStatus(() => this.changed.fire());
    await this.start(session);
  }

  private async start(session: Session): Promise<void> {
    const [first, second] = vscode.workspace.workspaceFolders ?? [];
    const main = !second && !!first && cargoRoot(first.uri.fsPath) === session.root.fsPath;
    if (this.server) await session.start(this.server, !main);
    else await session.stop({ state: "error", generation: 0, message: this.problem ?? MISSING, failed: [] });
  }

  private async pickRoot(): Promise<string> {
    const manifests = await vscode.workspace.findFiles("**/Cargo.toml", NOT_SEARCHED);
    const roots = [...new Set([...this.byRoot.keys(), ...manifests.flatMap((each) => rootOf(each) ?? []).sort()])];
    if (!roots[0]) throw new Error(NO_WORKSPACE);
    if (!roots[1]) return roots[0];
    const choices = roots.map((root) => ({ label: nameAmong(root, roots), description: root }));
    const choice = await vscode.window.showQuickPick(choices, { title: "Which Cargo workspace?" });
    if (!choice) throw new vscode.CancellationError();
    return choice.description;
  }

  private async offerInstall(): Promise<void> {
    this.problem = MISSING;
    const offer =
      "Mímir needs its server. Install it in a private Python environment? " +
      "Its libraries come from PyPI. If no suitable Python is here, uv fetches one.";
    if (await vscode.window.showInformationMessage(offer, "Install")) await this.install();
  }

  private async report(problem: string): Promise<void> {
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

function activeRoot(): string | undefined {
  const file = vscode.window.activeTextEditor?.document.uri;
  return file && rootOf(file);
}

/** Indexing runs a workspace's code, so only one that an open folder leads to is ours. */
function rootOf(file: vscode.Uri): string | undefined {
  const root = file.scheme === "file" ? cargoRoot(dirname(file.fsPath)) : undefined;
  return root && folderOf(root) ? root : undefined;
}

/** The open folder whose settings a workspace takes: the one that holds it, or else one inside it. */
function folderOf(root: string): vscode.Uri | undefined {
  const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri);
  const holders = folders.filter(({ fsPath }) => contains(fsPath, root));
  const [innermost] = holders.sort((a, b) => b.fsPath.length - a.fsPath.length);
  return innermost ?? folders.find(({ fsPath }) => cargoRoot(fsPath) === root);
}

function nameAmong(root: string, roots: string[]): string {
  const alike = roots.some((other) => other !== root && basename(other) === basename(root));
  return alike ? join(basename(dirname(root)), basename(root)) : basename(root);
}
