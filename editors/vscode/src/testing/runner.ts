/**
 * Runs the tests that the server has picked, and shows them under Test Results.
 *
 * The tests belong to their run only. None is added to the Test Explorer, whose tree stays rust-analyzer's.
 */
import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import { toRange } from "../navigation";
import type { Item, TestRun, TestSelection } from "../protocol";
import { exitCodeOf } from "../run";
import type { Session } from "../server/session";
import { count, reason, unlinked } from "../wording";
import { cargoArguments, ofIgnored, Tally, Transcript } from "./libtest";
import { type CargoSettings, traceArguments } from "./tracing";

export interface Tests {
  /** As in "Tests that reach …". */
  reaching: string;
  /** Whether to record a trace, even if the settings do not ask for one. */
  trace?: boolean;
  select(possible: boolean): Promise<TestSelection>;
}

export class TestRunner implements vscode.Disposable {
  /** Made on first use, because having one puts Testing in the activity bar. */
  private controller?: vscode.TestController;
  private queue: Promise<unknown> = Promise.resolve();
  private serial = 0;
  private readonly closing = new AbortController();

  /** Runs take turns, and each reports on itself alone. */
  async run(session: Session, tests: Tests, possible: boolean): Promise<void> {
    await vscode.workspace.saveAll(false);
    const waiting = { location: vscode.ProgressLocation.Window, title: "Mímir is picking the tests" };
    const selection = await vscode.window.withProgress(waiting, async () => {
      await session.settled();
      return tests.select(possible);
    });
    const offers = new Map<string, () => Promise<void>>();
    if (!possible && selection.possible) {
      offers.set(`Include ${count(selection.possible, "Possible Test")}`, () => this.run(session, tests, true));
    }
    await this.runAndReport(session, tests, selection, offers);
  }

  dispose(): void {
    this.closing.abort();
    this.controller?.dispose();
  }

  private async runAndReport(
    session: Session,
    tests: Tests,
    selection: TestSelection,
    offers: Map<string, () => Promise<void>>,
  ): Promise<void> {
    const { reaching } = tests;
    const trace = tests.trace === true || session.configuration("mimir.tests").get("trace", false);
    let said = `No test ${offers.size ? "is known to reach" : "reaches"} ${reaching}.`;
    let succeeded = false;
    if (selection.runs.length) {
      const title = `Tests that reach ${reaching}`;
      const turn = this.queue.then(() => this.execute(session, title, selection, trace));
      this.queue = turn.catch(() => undefined);
      const { tally, ignored, stopped } = await turn;
      said = `${title}: ${stopped ? "The run was stopped. " : ""}${tally.toString()}`;
      succeeded = tally.succeeded && !stopped;
      if (ignored.length) {
        const again = () => this.runAndReport(session, tests, { ...selection, runs: ignored }, new Map());
        offers.set("Run the Ignored", again);
      }
    }
    const show = succeeded ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
    const choice = await show(unlinked([said, selection.incomplete].filter(Boolean).join(" ")), ...offers.keys());
    if (choice) await offers.get(choice)?.();
  }

  private async execute(session: Session, title: string, { runs, items }: TestSelection, trace: boolean) {
    const controller = (this.controller ??= vscode.tests.createTestController("mimir", "Mímir"));
    const results = controller.createTestRun(new vscode.TestRunRequest([], [], undefined, false, true), title, false);
    const abort = new AbortController();
    results.token.onCancellationRequested(() => abort.abort());
    const signal = AbortSignal.any([abort.signal, this.closing.signal]);
    const cargo = session.configuration("mimir").get("cargo") as CargoSettings;
    const program = trace ? session.program : "cargo";
    const [tally, ignored] = [new Tally(), [] as TestRun[]];
    try {
      for (const [index, run] of runs.entries()) {
        const transcript = new Transcript();
        const shown = new ShownTests(controller, results, `${++this.serial}`, items);
        const onLine = (line: string, stream: string) => {
          results.appendOutput(`${line}\r\n`);
          const name = stream === "stdout" && transcript.read(stripVTControlCharacters(line));
          if (name && transcript.outcomes.get(name) === "passed") results.passed(shown.item(name));
        };
        const args = trace ? traceArguments(run, cargo, index > 0) : run.args;
        results.appendOutput(`${program} ${args.join(" ")}\r\n`);
        // When cargo is told to be quiet, the harness names no tests.
        const env = { ...cargo.extraEnv, CARGO_TERM_QUIET: "false" };
        const exitCode = await exitCodeOf(program, args, { signal, onLine, cwd: run.cwd, env });
        tally.add(run, transcript, exitCode);
        shown.finish(run, transcript, exitCode);
        const names = [...transcript.outcomes].flatMap(([name, outcome]) => (outcome === "ignored" ? [name] : []));
        if (names.length) ignored.push(ofIgnored(run, names));
      }
    } catch (cause) {
      if (!signal.aborted)
        throw new Error(`${program} could not be run (${reason(cause)}). Put it on PATH.`, { cause });
    } finally {
      results.end();
    }
    return { tally, ignored, stopped: signal.aborted };
  }
}

/** The rows of one cargo command under Test Results. */
class ShownTests {
  constructor(
    private readonly controller: vscode.TestController,
    private readonly results: vscode.TestRun,
    private readonly id: string,
    private readonly known: Item[],
  ) {}

  item(name: string): vscode.TestItem {
    // The harness names a test by its path without the crate, which two targets can share.
    const [test, namesake] = this.known.filter(({ path }) => path.slice(path.indexOf("::") + 2) === name);
    const uri = test?.uri && !namesake ? vscode.Uri.parse(test.uri) : undefined;
    const item = this.controller.createTestItem(`${this.id} ${name}`, name, uri);
    if (test && uri) item.range = toRange(test.selectionRange);
    return item;
  }

  finish(run: TestRun, transcript: Transcript, exitCode: number | null): void {
    const { outcomes, outputs, summarised } = transcript;
    for (const [name, outcome] of outcomes) {
      const output = outputs.get(name)?.join("\n").trim() ?? "It failed. See the run's output.";
      if (outcome === "failed") this.results.failed(this.item(name), new vscode.TestMessage(output));
      if (outcome === "ignored") this.results.skipped(this.item(name));
    }
    const command = this.item(`cargo ${cargoArguments(run).join(" ")}`);
    if (exitCode !== 0 && !transcript.count("failed")) {
      this.results.errored(command, new vscode.TestMessage("It did not build, or ended in an error. See its output."));
    } else if (!summarised) this.results.passed(command);
  }
}
