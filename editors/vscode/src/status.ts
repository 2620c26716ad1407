/** The status bar item, and the menu behind it. */
import * as vscode from "vscode";
import type { Status } from "./protocol";
import type { Session } from "./server/session";
import { MISSING, type Sessions } from "./server/sessions";
import { count, shorten } from "./wording";

const URGENCY: Status["state"][] = ["error", "degraded", "indexing", "ready"];

const LENSES = {
  callers: "4 callers (3 dyn), on functions",
  writers: "1 writer, on fields",
  targets: "2 targets, above dyn calls",
  reach: "reaches 212, on functions",
  tests: "5 tests, on functions",
  ran: "ran 1,204×, after a trace",
  size: "3 instances · 4.2 KB, after a build",
  cfg: "not compiled: needs feature tls",
};

export function showStatus(sessions: Sessions): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("mimir.status", vscode.StatusBarAlignment.Left);
  item.name = "Mímir";
  item.command = "mimir.showMenu";
  const update = (): void => {
    const look = lookOf(sessions);
    if (!look) return item.hide();
    item.text = look.text;
    item.tooltip = look.tooltip;
    item.backgroundColor = look.failed ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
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
    ["$(eye) Choose Lenses", "mimir.chooseLenses"],
    ["$(gear) Settings", "workbench.action.openSettings", "@ext:mimir.mimir"],
  ];
  const choice = await vscode.window.showQuickPick(
    entries.map(([label, command, ...args]) => ({ label, command, args })),
    { title: "Mímir", placeHolder: lookOf(sessions)?.tooltip },
  );
  if (choice) await vscode.commands.executeCommand(choice.command, ...choice.args);
}

export async function chooseLenses(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("mimir.lens");
  const lenses = Object.entries(LENSES).map(([label, description]) => ({
    label,
    description,
    picked: settings.get<boolean>(label),
  }));
  const chosen = await vscode.window.showQuickPick(lenses, { title: "Mímir's lenses", canPickMany: true });
  for (const lens of chosen ? lenses : []) {
    if (chosen?.includes(lens) !== lens.picked) await setSetting("mimir.lens", lens.label, !lens.picked);
  }
}

/** Changes a setting for the user, or for the workspace if that is where it is set. */
export async function setSetting(section: string, name: string, value: unknown): Promise<void> {
  const settings = vscode.workspace.getConfiguration(section);
  await settings.update(name, value, settings.inspect(name)?.workspaceValue === undefined);
}

function lookOf(sessions: Sessions): { text: string; tooltip: string; failed?: boolean } | undefined {
  const { installing, problem } = sessions;
  if (installing) return { text: "$(sync~spin) Mímir: installing", tooltip: "Installing the server." };
  if (problem === MISSING) return { text: "$(cloud-download) Mímir: no server", tooltip: problem };
  if (problem) return { text: "$(error) Mímir: no server", tooltip: problem, failed: true };
  // Without an active file, it is the workspace that most needs attention.
  const urgency = ({ status }: Session) => URGENCY.indexOf(status.state);
  const session = sessions.active() ?? sessions.all().sort((a, b) => urgency(a) - urgency(b))[0];
  if (!session) return undefined;
  const [name, { status }] = [sessions.nameOf(session), session];
  const text = summary(name ? `Mímir (${name})` : "Mímir", status);
  return { text, tooltip: status.message, failed: status.state === "error" };
}

function summary(name: string, { state, message, failed }: Status): string {
  switch (state) {
    case "ready":
      return `$(check) ${name}`;
    case "indexing":
      return `$(sync~spin) ${name}: ${shorten(message.replace(/\.$/, ""), 48)}`;
    case "degraded":
      if (!failed[0]) return `$(warning) ${name}: incomplete`;
      return `$(warning) ${name}: ${failed[0]}${failed[1] ? ` and ${count(failed.length - 1, "other")}` : ""} failed`;
    case "error":
      return `$(error) ${name}`;
  }
}
