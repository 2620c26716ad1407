/** The status bar item, and the menu behind it. */
import * as vscode from "vscode";
import type { Status } from "./protocol";
import type { Sessions } from "./server/sessions";
import { count, shorten } from "./wording";

export function showStatus(sessions: Sessions): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("mimir.status", vscode.StatusBarAlignment.Left);
  item.name = "Mímir";
  item.command = "mimir.showMenu";
  const update = (): void => {
    const status: Status | undefined = sessions.problem
      ? { state: "error", generation: 0, message: sessions.problem, failed: [] }
      : sessions.find()?.status;
    if (!status) return item.hide();
    item.text = sessions.problem ? "$(error) Mímir: no server" : summary(status);
    item.tooltip = status.message;
    item.backgroundColor =
      status.state === "error" ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    item.show();
  };
  return vscode.Disposable.from(item, sessions.onChange(update), vscode.window.onDidChangeActiveTextEditor(update));
}

export async function showMenu(sessions: Sessions): Promise<void> {
  const entries: [label: string, command: string, ...args: string[]][] = [
    sessions.problem ? ["$(cloud-download) Install Server", "mimir.install"] : ["$(refresh) Reindex", "mimir.reindex"],
    ["$(debug-restart) Restart Server", "mimir.restart"],
    ["$(output) Show Log", "mimir.showLog"],
    ["$(pulse) Run Doctor", "mimir.doctor"],
    ["$(gear) Settings", "workbench.action.openSettings", "@ext:mimir.mimir"],
  ];
  const choice = await vscode.window.showQuickPick(
    entries.map(([label, command, ...args]) => ({ label, command, args })),
    { title: "Mímir", placeHolder: sessions.problem ?? sessions.find()?.status.message },
  );
  if (choice) await vscode.commands.executeCommand(choice.command, ...choice.args);
}

function summary({ state, message, failed }: Status): string {
  switch (state) {
    case "ready":
      return "$(check) Mímir";
    case "indexing":
      return `$(sync~spin) Mímir: ${shorten(message.replace(/\.$/, ""), 48)}`;
    case "degraded":
      if (!failed[0]) return "$(warning) Mímir: incomplete";
      return `$(warning) Mímir: ${failed[0]}${failed[1] ? ` and ${count(failed.length - 1, "other")}` : ""} failed`;
    case "error":
      return "$(error) Mímir";
  }
}
