/** Reads what Rust's test harness prints, and puts a whole run into words. Nothing here needs VS Code. */
import type { TestRun } from "../protocol";
import { count } from "../wording";

export type Outcome = "passed" | "failed" | "ignored";

const RESULT = /^test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)(?:$|,| \(| <)/;
const SUMMARY = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;/;
const OUTPUT = /^---- (\S+) stdout ----$/;
const OUTCOMES = { ok: "passed", FAILED: "failed", ignored: "ignored" } as const;

/** The standard output of one `cargo test`, which may run the harnesses of several targets. */
export class Transcript {
  readonly outcomes = new Map<string, Outcome>();
  /** What each failed test printed. */
  readonly outputs = new Map<string, string[]>();
  /** Whether a harness got as far as its summary. */
  summarised = false;
  private readonly totals = { passed: 0, failed: 0, ignored: 0 };
  private sinceSummary: Outcome[] = [];
  private output?: string[];

  /** Gives the name of the test whose outcome this line tells. */
  read(line: string): string | undefined {
    const [summary, failed, result] = [SUMMARY.exec(line), OUTPUT.exec(line)?.[1], RESULT.exec(line)];
    if (failed) {
      this.outcomes.set(failed, "failed");
      this.outputs.set(failed, (this.output = []));
    } else if (line === "failures:") this.output = undefined;
    else if (this.output) this.output.push(line);
    else if (summary) {
      for (const [index, outcome] of Object.values(OUTCOMES).entries())
        this.totals[outcome] += Number(summary[index + 1]);
      [this.summarised, this.sinceSummary] = [true, []];
    } else if (result?.[1]) {
      const outcome = OUTCOMES[result[2] as keyof typeof OUTCOMES];
      this.outcomes.set(result[1], outcome);
      this.sinceSummary.push(outcome);
      return result[1];
    }
    return undefined;
  }

  /** By the summaries, which a test that prints cannot garble, and by the lines of a harness that died before its own. */
  count(outcome: Outcome): number {
    return this.totals[outcome] + this.sinceSummary.filter((each) => each === outcome).length;
  }
}

/** What all the cargo commands of one run came to. */
export class Tally {
  passed = 0;
  failed = 0;
  ignored = 0;
  /** Tests that were asked for by name, and of which the harness said nothing. */
  missing = 0;
  /** Commands that failed without a failed test to show for it. */
  broken = 0;
  /** Targets with `harness = false`, which have only an exit code. */
  programs = 0;

  add(run: TestRun, transcript: Transcript, exitCode: number | null): void {
    let unreported = namesIn(run).length;
    for (const outcome of Object.values(OUTCOMES)) {
      this[outcome] += transcript.count(outcome);
      unreported -= transcript.count(outcome);
    }
    if (exitCode !== 0 && !transcript.count("failed")) this.broken++;
    else if (transcript.summarised || namesIn(run).length) this.missing += Math.max(0, unreported);
    else this.programs++;
  }

  get succeeded(): boolean {
    return this.passed + this.programs > 0 && this.failed + this.broken + this.missing === 0;
  }

  toString(): string {
    const ran = this.passed + this.failed;
    const sentences = [
      ran
        ? `${count(ran, "test")} ran: ${this.passed} passed, ${this.failed} failed.`
        : !this.programs && "No test ran.",
      this.ignored && `${count(this.ignored, "test is", "tests are")} ignored.`,
      this.programs && `${count(this.programs, "target")} with a harness of its own succeeded.`,
      this.missing && `${count(this.missing, "test")} gave no result.`,
      this.broken && `${count(this.broken, "target")} did not build, or ended in an error.`,
    ];
    return sentences.filter(Boolean).join(" ");
  }
}

/** The same command for only these tests, though they are marked `#[ignore]`. */
export function ofIgnored(run: TestRun, names: string[]): TestRun {
  return { ...run, args: [...cargoArguments(run), "--", "--ignored", "--exact", ...names] };
}

export function cargoArguments({ args }: TestRun): string[] {
  return args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
}

function namesIn(run: TestRun): string[] {
  return run.args.slice(cargoArguments(run).length).filter((argument) => !argument.startsWith("-"));
}
