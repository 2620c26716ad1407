import * as vscode from "vscode";
import { lensCommands, pictureCommands, serverCommands, viewCommands } from "./commands";
import { Doctor } from "./doctor";
import { Locator } from "./server/locate";
import { Sessions } from "./server/sessions";
import { showStatus } from "./status";
import { View } from "./tree/view";
import { reason, unlinked } from "./wording";

let running: Sessions | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Mímir", { log: true });
  const sessions = (running = new Sessions(new Locator(context, log), log));
  const view = new View();
  const doctor = new Doctor();
  context.subscriptions.push(log, view, doctor, sessions.listen(), showStatus(sessions));

  const commands = {
    ...serverCommands(sessions, log, doctor),
    ...lensCommands(sessions, view),
    ...viewCommands(sessions, view),
    ...pictureCommands(sessions, context.extensionUri),
  };
  for (const [name, command] of Object.entries(commands)) {
    const guarded = async (argument: never) => {
      try {
        await command(argument);
      } catch (error) {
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
