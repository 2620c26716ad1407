import * as vscode from "vscode";
import { lensCommands, pictureCommands, questionCommands, serverCommands, viewCommands } from "./commands";
import { Doctor } from "./doctor";
import { Locator } from "./install/locate";
import { Highlight } from "./navigation";
import { restorePictures } from "./pictures/panel";
import { Sessions } from "./server/sessions";
import { showStatus } from "./status";
import { TestRunner } from "./testing/runner";
import { dimPossibleRows } from "./tree/nodes";
import { View } from "./tree/view";
import { reason, unlinked } from "./wording";

let running: Sessions | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Mímir", { log: true });
  const sessions = (running = new Sessions(new Locator(context, log), log));
  const highlight = new Highlight();
  const view = new View({ id: "mimir.view", title: "Mímir", context: "mimir.topic" }, sessions, highlight);
  const changes = new View({ id: "mimir.changes", title: "Changes", context: "mimir.comparing" }, sessions, highlight);
  const runner = new TestRunner();
  const doctor = new Doctor();
  context.subscriptions.push(log, view, changes, runner, doctor, sessions.listen(), showStatus(sessions));
  context.subscriptions.push(highlight, dimPossibleRows(), restorePictures(context.extensionUri, sessions));

  const commands = {
    ...serverCommands(sessions, log, doctor),
    ...lensCommands(sessions, view, runner),
    ...questionCommands(sessions, view, runner),
    ...viewCommands(sessions, view, changes, runner),
    ...pictureCommands(sessions, context.extensionUri),
  };
  for (const [name, command] of Object.entries(commands)) {
    const guarded = async (argument: never) => {
      try {
        await command(argument);
      } catch (error) {
        if (error instanceof vscode.CancellationError) return;
        log.warn(`mimir.${name}: ${reason(error)}`);
        void vscode.window.showWarningMessage(unlinked(reason(error)));
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`mimir.${name}`, guarded));
  }
  void vscode.commands.executeCommand("setContext", "mimir.active", true);
  void sessions.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
