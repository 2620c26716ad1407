import * as vscode from "vscode";
import type { TestRun } from "./protocol";

/** Runs cargo once for each run, in turn and without a shell, as tasks that share one terminal. */
export async function runTests(root: vscode.Uri, runs: TestRun[]): Promise<void> {
  if (!runs.length) throw new Error("No test reaches this function.");
  const env = vscode.workspace.getConfiguration("mimir.cargo", root).get<Record<string, string>>("extraEnv");
  const scope = vscode.workspace.getWorkspaceFolder(root) ?? vscode.TaskScope.Workspace;
  let failed = 0;
  for (const [index, { cwd, args }] of runs.entries()) {
    const cargo = new vscode.ProcessExecution("cargo", args, { cwd, env });
    const task = new vscode.Task({ type: "mimir" }, scope, "tests", "Mímir", cargo);
    task.presentationOptions = { clear: index === 0, showReuseMessage: false };
    const exitCode = await finish(task);
    if (exitCode === undefined) return; // the user stopped it
    if (exitCode !== 0) failed++;
  }
  // A failure may have scrolled away behind the later runs.
  if (failed) void vscode.window.showWarningMessage("Some of the tests failed or did not build. See the terminal.");
  else vscode.window.setStatusBarMessage("$(pass) The tests passed", 10_000);
}

async function finish(task: vscode.Task): Promise<number | undefined> {
  const listeners: vscode.Disposable[] = [];
  const ours = (execution: vscode.TaskExecution) => execution.task.definition.type === task.definition.type;
  try {
    return await new Promise((resolve, reject) => {
      let exitCode: number | undefined;
      listeners.push(
        vscode.tasks.onDidEndTaskProcess((event) => ours(event.execution) && (exitCode = event.exitCode)),
        vscode.tasks.onDidEndTask((event) => {
          if (ours(event.execution)) resolve(exitCode);
        }),
      );
      vscode.tasks.executeTask(task).then(undefined, reject);
    });
  } finally {
    vscode.Disposable.from(...listeners).dispose();
  }
}
