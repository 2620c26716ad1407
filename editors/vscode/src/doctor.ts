import * as vscode from "vscode";
import type { Asker } from "./protocol";

const REPORT = vscode.Uri.from({ scheme: "mimir-doctor", path: "/Mímir Doctor" });

/** Shows the doctor's report as a read-only document, which opens at its summary and never asks to be saved. */
export class Doctor implements vscode.Disposable {
  private text = "";
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(REPORT.scheme, {
    onDidChange: this.changed.event,
    provideTextDocumentContent: () => this.text,
  });

  async show(server: Asker): Promise<void> {
    this.text = (await server.ask("mimir/doctor", {})).text;
    this.changed.fire(REPORT);
    await vscode.window.showTextDocument(REPORT);
  }

  dispose(): void {
    this.provider.dispose();
  }
}
