/** A minimal VS Code extension for the real rust-analyzer: its language features, and its Run lens. */
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

interface Runnable {
  label: string;
  args: { cargoArgs: string[]; executableArgs: string[]; workspaceRoot: string };
}

export async function activate(): Promise<void> {
  const client = new LanguageClient(
    "rust-analyzer",
    { command: process.env.RUST_ANALYZER ?? "rust-analyzer" },
    {
      documentSelector: [{ scheme: "file", language: "rust" }],
      initializationOptions: { cachePriming: { enable: false } },
    },
  );
  client.registerFeature({
    fillClientCapabilities(capabilities) {
      const commands = { commands: ["rust-analyzer.runSingle"] };
      capabilities.experimental = { commands, serverStatusNotification: true };
    },
    initialize: () => undefined,
    clear: () => undefined,
    getState: () => ({ kind: "static" }),
  });
  const status = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
  client.onNotification("experimental/serverStatus", ({ quiescent }: { quiescent: boolean }) => {
    status.text = `rust-analyzer ${quiescent ? "ready" : "loading"}`;
    status.show();
  });
  vscode.commands.registerCommand("rust-analyzer.runSingle", ({ label, args }: Runnable) => {
    const words = [...args.cargoArgs, "--", ...args.executableArgs];
    const cargo = new vscode.ProcessExecution("cargo", words, { cwd: args.workspaceRoot });
    return vscode.tasks.executeTask(
      new vscode.Task({ type: "process" }, vscode.TaskScope.Workspace, label, "rust", cargo),
    );
  });
  await client.start();
}
