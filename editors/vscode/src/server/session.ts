/** One server, for one Cargo workspace. It outlives restarts, so trees and pictures can keep hold of it. */
import { basename } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { subjectAt } from "../navigation";
import type { Asker, Requests, Status } from "../protocol";
import { unlinked } from "../wording";
import { showHoversLast } from "./hovers";

const STARTING: Status = { state: "indexing", generation: 0, message: "Starting the server.", failed: [] };
const STOPPED: Status = {
  ...STARTING,
  state: "error",
  message: "The server has stopped. The log says why, and “Mímir: Restart Server” starts it again.",
};

/** Our status bar item shows the progress, so VS Code need not spin a second one beside it. */
const NO_PROGRESS: lsp.StaticFeature = {
  fillClientCapabilities: (capabilities) => (capabilities.window = { ...capabilities.window, workDoneProgress: false }),
  initialize: () => undefined,
  clear: () => undefined,
  getState: () => ({ kind: "static" }),
};

export class Session implements Asker {
  status = STARTING;
  /** The `mimir` that was last started. */
  program = "mimir";
  private client?: lsp.LanguageClient;
  private hovers?: vscode.Disposable;
  private readonly statusChanged = new vscode.EventEmitter<Status>();
  private readonly snapshotChanged = new vscode.EventEmitter<void>();
  private readonly closed = new vscode.EventEmitter<void>();
  readonly onStatus = this.statusChanged.event;
  readonly onSnapshot = this.snapshotChanged.event;
  /** The workspace has left the window. */
  readonly onClose = this.closed.event;

  constructor(
    readonly root: vscode.Uri,
    private readonly folder: () => vscode.Uri | undefined,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Without `confined`, the server also sees files outside its root, such as the other members of its workspace. */
  async start(server: string, confined: boolean): Promise<void> {
    await this.stop(STARTING);
    this.program = server;
    this.log.info(`Starting ${server} in ${this.root.fsPath}`);
    const pattern = confined ? { baseUri: this.root.toString(), pattern: "**/*.rs" } : undefined;
    const client = new lsp.LanguageClient(
      "mimir",
      "Mímir",
      { command: server, args: ["serve"], options: { cwd: this.root.fsPath } },
      {
        documentSelector: [{ scheme: "file", language: "rust", pattern }],
        workspaceFolder: { uri: this.root, name: basename(this.root.fsPath), index: 0 },
        initializationOptions: () => this.settings(),
        middleware: { provideHover: () => undefined }, // `showHoversLast` does
        outputChannel: this.log,
        revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
        stdioOptions: { stdout: toLog, stderr: toLog },
      },
    );
    client.registerFeature(NO_PROGRESS);
    this.client = client;
    this.hovers = showHoversLast(client);
    client.onNotification(lsp.ShowMessageNotification.type, showAsText);
    client.onNotification("mimir/status", (status: Status) => {
      if (this.client === client) this.update(status);
    });
    client.onDidChangeState(({ newState }) => {
      if (this.client !== client || newState === lsp.State.Running) return;
      this.update(newState === lsp.State.Starting ? STARTING : STOPPED);
    });
    await client.start().catch(() => this.update(STOPPED));
  }

  async stop(status = STOPPED): Promise<void> {
    const client = this.client;
    this.client = undefined;
    this.hovers?.dispose();
    this.update(status);
    await client?.dispose(10_000).catch((error: unknown) => this.log.warn("The server did not stop cleanly.", error));
  }

  async close(): Promise<void> {
    this.closed.fire();
    await this.stop();
  }

  /** Waits until the server has indexed what has been saved. */
  async settled(): Promise<void> {
    // The server answers in order, so by its answer we have the status that the last save led to.
    await this.ask("mimir/subjects", subjectAt(this.root.toString(), { line: 0, character: 0 })).catch(() => undefined);
    while (this.status.state === "indexing") {
      await new Promise<void>((resolve) => {
        const listener = this.onStatus(() => {
          listener.dispose();
          resolve();
        });
      });
    }
  }

  async ask<M extends keyof Requests>(method: M, params: Requests[M][0]): Promise<Requests[M][1]> {
    if (!this.client || this.status === STOPPED) throw new Error(this.status.message);
    return this.client.sendRequest(method, params);
  }

  async sendSettings(): Promise<void> {
    if (!this.client?.isRunning()) return;
    const settings = { mimir: this.settings() };
    await this.client.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings });
  }

  configuration(section?: string): vscode.WorkspaceConfiguration {
    return vscode.workspace.getConfiguration(section, this.folder());
  }

  private settings(): unknown {
    return this.configuration().get("mimir");
  }

  private update(status: Status): void {
    const published = status.generation > this.status.generation;
    this.status = status;
    this.statusChanged.fire(status);
    if (published) this.snapshotChanged.fire();
  }
}

/** The server's errors and warnings can quote the workspace's source. */
function showAsText({ type, message }: lsp.ShowMessageParams): void {
  const text = unlinked(message);
  void (type === lsp.MessageType.Error ? vscode.window.showErrorMessage(text) : vscode.window.showWarningMessage(text));
}

/** The server logs to standard error, which the client would otherwise mark as errors throughout. */
function toLog(input: Readable, log: vscode.LogOutputChannel): void {
  createInterface({ input }).on("line", (line) => log.info(line));
}
